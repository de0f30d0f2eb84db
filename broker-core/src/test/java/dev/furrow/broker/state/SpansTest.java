package dev.furrow.broker.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class SpansTest {
    private static final int OFFSETS = 600;

    @Property(seed = "1", tries = 10)
    void behavesAsAnArrayOfValues(@ForAll long seed) {
        Random random = new Random(seed);
        Spans<Integer> spans = new Spans<>();
        int[] model = new int[OFFSETS];
        for (int step = 0; step < 1500; step++) {
            int from = random.nextInt(OFFSETS);
            // Mostly short ranges, so that there are spans enough for many leaves.
            int to = from + 1 + random.nextInt(Math.min(OFFSETS - from, step % 200 == 199 ? OFFSETS : 3));
            int value = 1 + random.nextInt(3);
            if (random.nextBoolean()) {
                spans.remove(from, to);
                spans.put(from, to, value);
                Arrays.fill(model, from, to, value);
            } else {
                // Replaces one value by the next, or by nothing, from within the visitor.
                int next = (value + 1) % 4;
                spans.remove(from, to, found -> found == value, (start, end, found) -> {
                    if (next != 0) {
                        spans.put(start, end, next);
                    }
                });
                Arrays.setAll(model, i -> i >= from && i < to && model[i] == value ? next : model[i]);
            }
            int[] actual = new int[OFFSETS];
            spans.forEach(0, OFFSETS, (start, end, found) -> Arrays.fill(actual, (int) start, (int) end, found));

            assertThat(actual).isEqualTo(model);
            assertThat(spans.count())
                    .isEqualTo(Arrays.stream(model).filter(found -> found != 0).count());
        }
    }
}
