package dev.furrow.broker.consume;

import dev.furrow.batch.BatchCursor;
import dev.furrow.broker.filter.MessageFilter;
import dev.furrow.broker.read.Parcel;
import dev.furrow.broker.read.Shelf;
import dev.furrow.broker.state.Marks;
import dev.furrow.v1.Ordering;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Looks at a subscription's messages for its sieves, one parcel at a time. That runs on another thread, so neither a
 * costly filter nor a cold disk holds up the dispatcher.
 */
final class Sifter {
    private static final int PARCEL_MESSAGES = 1 << 16;
    /** The more that are taken in at once, the more of them share a key. */
    private static final int KEYED_PARCEL_MESSAGES = 1024;

    /** A little less than a delivery may come to, so that what passes leaves in one. */
    private static final int PARCEL_BYTES = Parcel.WORST_BYTES / 16 * 15;

    private final Subscription subscription;
    private final Set<QueueLeases> wanted = new LinkedHashSet<>();
    private boolean busy;

    Sifter(Subscription subscription) {
        this.subscription = subscription;
    }

    boolean isBusy() {
        return busy;
    }

    void want(QueueLeases queue) {
        wanted.add(queue);
    }

    /** Starts on the next parcel, unless one is on its way. */
    void start() throws IOException {
        if (busy || wanted.isEmpty()) {
            return;
        }
        boolean byKey = subscription.group.getOrdering() == Ordering.ORDERING_KEY;
        Parcel parcel = new Parcel(byKey ? KEYED_PARCEL_MESSAGES : PARCEL_MESSAGES, PARCEL_BYTES);
        Map<Integer, Sieve> sieves = new HashMap<>();
        for (Iterator<QueueLeases> queues = wanted.iterator(); queues.hasNext() && !parcel.isFull(); ) {
            QueueLeases queue = queues.next();
            queues.remove();
            Sieve sieve = queue.sieve;
            if (sieve != null && sieve.hasMoreToSee()) {
                sieve.addUnseen(parcel);
                sieves.put(queue.queue.number(), sieve);
            } else {
                subscription.holdBackIfFull(queue);
            }
        }
        if (parcel.isEmpty()) {
            return;
        }
        busy = true;
        Findings findings = new Findings(parcel, subscription.filter, byKey);
        CompletableFuture<?> looked = subscription.context.courier().scan(findings::look);
        subscription.context.after(looked, () -> apply(findings, sieves));
    }

    private void apply(Findings findings, Map<Integer, Sieve> sieves) throws IOException {
        busy = false;
        Marks marks = new Marks();
        int first = 0;
        for (Parcel.Piece piece : findings.parcel.pieces()) {
            Sieve sieve = sieves.get(piece.queue());
            QueueLeases queue = subscription.queue(piece.queue());
            // A seek, or a change of the filter or the ordering, makes a new sieve, which looks again.
            if (queue != null && sieve != null && sieve.equals(queue.sieve)) {
                long base = piece.offset() - first;
                int end = first + piece.count();
                forEachRun(
                        findings.rejected, first, end, (from, to) -> sieve.onRejected(base + from, base + to, marks));
                forEachRun(
                        findings.keyed,
                        first,
                        end,
                        (from, to) -> sieve.onKeys(base + from, base + to, findings.keys, from));
                sieve.onSeen(piece.offset(), piece.endOffset());
                subscription.offer(queue);
                want(queue);
            }
            first += piece.count();
        }
        if (!marks.isEmpty()) {
            var unused = subscription.log(marks);
        }
        subscription.wakeWaiting();
        // Looking goes on while these are delivered, as long as somebody is there to take them.
        if (!subscription.receivers.isEmpty() && !subscription.group.getPaused()) {
            start();
        }
    }

    private interface Run {
        void accept(int from, int to);
    }

    private static void forEachRun(BitSet bits, int first, int end, Run run) {
        for (int from = bits.nextSetBit(first); from >= 0 && from < end; ) {
            int to = Math.min(end, bits.nextClearBit(from));
            run.accept(from, to);
            from = bits.nextSetBit(to);
        }
    }

    /** What is in a parcel's messages, by their place in it. */
    private static final class Findings {
        final Parcel parcel;
        final BitSet rejected = new BitSet();
        final BitSet keyed = new BitSet();
        final long[] keys;
        private final MessageFilter filter;

        Findings(Parcel parcel, MessageFilter filter, boolean wantsKeys) {
            this.parcel = parcel;
            this.filter = filter;
            keys = new long[wantsKeys ? (int) parcel.messages() : 0];
        }

        Findings look(Shelf shelf) throws IOException {
            int first = 0;
            for (Parcel.Piece piece : parcel.pieces()) {
                look(shelf.cursorOver(piece, filter.needsHeaders()), first, piece.count());
                first += piece.count();
            }
            // Noting the messages that pass is cheaper when they are few.
            rejected.flip(0, first);
            return this;
        }

        private void look(BatchCursor message, int first, int count) {
            filter.select(message, count, place -> {
                rejected.set(first + place);
                if (keys.length > 0 && message.hasKey()) {
                    keyed.set(first + place);
                    keys[first + place] = message.keyHash();
                }
            });
        }
    }
}
