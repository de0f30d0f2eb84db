package dev.furrow.bench.load;

import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Which messages reached one group. Each handler has a page of its own, so none takes a lock or shares a write. */
public final class Ledger {
    private final Bodies bodies;
    private final BitSet withheld;
    private final List<Page> pages = new CopyOnWriteArrayList<>();

    /** {@code withheld} has the sequences that are sent but must not reach this group. */
    public Ledger(Bodies bodies, BitSet withheld) {
        this.bodies = bodies;
        this.withheld = withheld;
    }

    /** How many of this many confirmed messages should arrive. */
    long expected(long confirmed) {
        return confirmed - withheld.cardinality();
    }

    public Consumer<byte[]> handler() {
        Page page = new Page();
        pages.add(page);
        return page;
    }

    long received() {
        long sum = 0;
        for (Page page : pages) {
            sum += page.received.get();
        }
        return sum;
    }

    /** Call once the handlers have stopped. The sequences below {@code sent} were sent. */
    public Audit audit(long sent, BitSet failed) {
        long received = received();
        long damaged = 0;
        BitSet seen = new BitSet();
        for (Page page : pages) {
            seen.or(page.seen);
            damaged += page.damaged;
        }
        long duplicated = received - damaged - seen.cardinality();
        damaged += withheld.stream().filter(seen::get).count();
        seen.or(withheld);
        seen.or(failed);
        int accounted = seen.get(0, Math.toIntExact(sent)).cardinality();
        int invented = seen.cardinality() - accounted;
        return new Audit(sent, failed.cardinality(), sent - accounted, duplicated, damaged + invented);
    }

    private final class Page implements Consumer<byte[]> {
        private final BitSet seen = new BitSet();
        private long damaged;
        /** Publishes the other fields. */
        private final AtomicLong received = new AtomicLong();

        @Override
        public void accept(byte[] body) {
            int sequence = bodies.sequence(body);
            if (sequence == Bodies.DAMAGED) {
                damaged++;
            } else {
                seen.set(sequence);
            }
            received.setRelease(received.getPlain() + 1);
        }
    }
}
