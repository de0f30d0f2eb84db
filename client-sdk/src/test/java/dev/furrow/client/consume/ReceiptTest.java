package dev.furrow.client.consume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.furrow.v1.CatalogStamp;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ReceiptTest {
    @Property(seed = "1", tries = 200, edgeCases = EdgeCasesMode.NONE)
    void survivesItsTextAndNoChangeToIt(
            @ForAll long large,
            @ForAll int small,
            @ForAll @IntRange(min = 1, max = 65_535) int shard,
            @ForAll @IntRange(max = 67) int at) {
        CatalogStamp stamp = CatalogStamp.newBuilder()
                .setClusterId(large)
                .setVersion(large + 1)
                .build();
        Receipt receipt =
                new Receipt(new Receipt.Target(stamp, small, shard), small + 1, small + 2, large + 2, large + 3);
        String text = receipt.encode();
        assertThat(Receipt.parse(text)).isEqualTo(receipt);

        StringBuilder changed = new StringBuilder(text);
        changed.setCharAt(at, text.charAt(at) == 'A' ? 'B' : 'A');
        assertThatThrownBy(() -> Receipt.parse(changed.toString())).hasMessageContaining("bad receipt");
        assertThatThrownBy(() -> Receipt.parse(text.substring(0, at))).hasMessageContaining("bad receipt");
    }
}
