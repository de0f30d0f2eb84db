package dev.furrow.bench.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.BitSet;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class LedgerTest {
    private final Bodies bodies = new Bodies(100);
    private final BitSet withheld = new BitSet();
    private final Ledger ledger = new Ledger(bodies, withheld);

    @Test
    void messagesSpreadOverHandlersAddUp() {
        deliver(2, 0);
        deliver(1, 3);

        assertThat(ledger.audit(4, new BitSet())).isEqualTo(new Audit(4, 0, 0, 0, 0));
    }

    @Test
    void duplicatesDoNotHideALoss() {
        deliver(0, 1, 1);
        deliver(0);

        assertThat(ledger.audit(4, new BitSet())).isEqualTo(new Audit(4, 0, 2, 2, 0));
    }

    @Test
    void aFailedSendMayArriveOrNotAndExcusesNoOther() {
        BitSet failed = new BitSet();
        failed.set(1, 3);
        deliver(0, 1);

        assertThat(ledger.audit(4, failed)).isEqualTo(new Audit(4, 2, 1, 0, 0));
    }

    @Test
    void aBodyThatWasNeverSentIsDamaged() {
        byte[] flipped = bodies.make(0, 0);
        flipped[99] ^= 1;
        ledger.handler().accept(flipped);
        ledger.handler().accept(Arrays.copyOf(bodies.make(1, 0), 50));
        deliver(7);

        assertThat(ledger.audit(2, new BitSet())).isEqualTo(new Audit(2, 0, 2, 0, 3));
    }

    @Test
    void aWithheldMessageMustNotArriveAndExcusesNoOther() {
        withheld.set(0, 2);
        deliver(1, 2);

        assertThat(ledger.audit(4, new BitSet())).isEqualTo(new Audit(4, 0, 1, 0, 1));
    }

    private void deliver(long... sequences) {
        Consumer<byte[]> handler = ledger.handler();
        for (long sequence : sequences) {
            handler.accept(bodies.make(sequence, 0));
        }
    }
}
