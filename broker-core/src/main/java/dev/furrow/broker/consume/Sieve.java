package dev.furrow.broker.consume;

import dev.furrow.broker.read.Parcel;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.state.Spans;
import dev.furrow.v1.Ordering;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The part of a queue's state that depends on what is in its messages: whether they pass the filter, and which key they
 * wait behind. None of it is logged. A new leader finds it again by looking at every unacked message.
 *
 * <p>Invariant: no message is leased before it and all earlier ones have been seen. Those that were claimed when the
 * sieve was made are seen first, so that their holders keep their keys.
 */
final class Sieve {
    /** Looking stops while this many are ready, so a filter passes over little more than consumers have reached. */
    private static final long READY_ENOUGH = 2048;

    /** With fewer ready, the messages that wait behind their keys stay few and close together. */
    private static final long READY_ENOUGH_BY_KEY = 512;

    /** How many attempts each has had. */
    final Spans<Integer> blocked = new Spans<>();

    final Spans<Boolean> unseen = new Spans<>();

    private final Spans<Boolean> unseenClaims = new Spans<>();
    /** Claimed, though not the heads of their lanes. That happens only when a group becomes ordered. */
    private final Spans<Boolean> outOfTurn = new Spans<>();

    private final QueueLeases queue;
    private final @Nullable KeyLanes lanes;

    Sieve(QueueLeases queue) {
        this.queue = queue;
        lanes = queue.subscription.group.getOrdering() == Ordering.ORDERING_KEY ? new KeyLanes() : null;
        queue.ready.forEach(0, queue.next, (from, to, attempts) -> unseen.put(from, to, true));
        queue.claims.forEach(0, queue.next, (from, to, claim) -> unseenClaims.put(from, to, true));
    }

    /** Leaves the queue as if it had never had a sieve. */
    void dissolve() {
        blocked.forEach(0, queue.next, queue.ready::put);
    }

    /** Ready messages before this offset may be leased. */
    long seenUpTo() {
        Spans.Span<Boolean> first = unseen.first();
        return !unseenClaims.isEmpty() ? 0 : first == null ? Long.MAX_VALUE : first.from();
    }

    boolean hasMoreToSee() {
        return !unseen.isEmpty()
                || !unseenClaims.isEmpty()
                || (queue.takeable() > 0 && queue.ready.count() < (lanes == null ? READY_ENOUGH : READY_ENOUGH_BY_KEY));
    }

    /** Adds the next messages to look at, in the order in which they must be seen. */
    void addUnseen(Parcel parcel) throws IOException {
        if (addAll(unseenClaims, parcel) && addAll(unseen, parcel) && queue.takeable() > 0) {
            queue.takeIn(add(queue.next, queue.next + queue.takeable(), parcel));
        }
    }

    /** Notes that a run of messages fails the filter. One that somebody holds is left to its holder. */
    void onRejected(long from, long to, Marks marks) {
        // They are in no lane yet, so this is all that an ack would do.
        queue.ready.remove(from, to, attempts -> true, (start, end, attempts) -> {
            if (lanes != null) {
                forget(start, end);
            }
            queue.subscription.onAcked(end - start);
            queue.mark(start, end, null, marks);
        });
    }

    /** Notes that messages of a run have keys. They come in order, before {@link #onSeen}. */
    void onKeys(long from, long to, long[] keys, int firstKey) {
        if (lanes == null) {
            return;
        }
        Spans.Visitor<Boolean> join = (start, end, any) -> {
            long blockFrom = start;
            for (long offset = start; offset < end; offset++) {
                if (lanes.join(keys[firstKey + (int) (offset - from)], offset)) {
                    block(blockFrom, offset);
                    blockFrom = offset + 1;
                }
            }
            block(blockFrom, end);
        };
        unseenClaims.forEach(from, to, join);
        unseen.forEach(from, to, join);
    }

    void onSeen(long from, long to) {
        unseen.remove(from, to);
        unseenClaims.remove(from, to);
    }

    /** The messages of a range are being acked. */
    void forget(long from, long to) {
        onSeen(from, to);
        blocked.remove(from, to);
        outOfTurn.remove(from, to);
    }

    /** Messages have become ready again, and those that were claimed out of turn must now wait for it. */
    void onReady(long from, long to) {
        outOfTurn.remove(from, to, any -> true, (start, end, any) -> block(start, end));
    }

    /** Messages that may have been the heads of their lanes are acked. */
    void onGone(long from, long to, Object state) {
        for (long offset = from; lanes != null && offset < to; offset++) {
            lanes.leave(offset, this::promote);
        }
    }

    private boolean promote(long offset) {
        Integer attempts = blocked.get(offset);
        if (attempts == null) {
            // It is acked, or was claimed before the group was ordered.
            outOfTurn.remove(offset, offset + 1);
            return queue.standing(offset) != null && !isUnseen(offset);
        }
        blocked.remove(offset, offset + 1);
        queue.ready.put(offset, offset + 1, attempts);
        queue.subscription.offer(queue);
        return true;
    }

    private boolean isUnseen(long offset) {
        return unseen.get(offset) != null || unseenClaims.get(offset) != null;
    }

    private void block(long from, long to) {
        if (from == to) {
            return;
        }
        queue.ready.remove(from, to, attempts -> true, blocked::put);
        if (!unseenClaims.isEmpty()) {
            queue.claims.forEach(from, to, (start, end, claim) -> outOfTurn.put(start, end, true));
        }
    }

    private boolean addAll(Spans<Boolean> spans, Parcel parcel) throws IOException {
        for (Spans.Span<Boolean> span = spans.first();
                span != null && !parcel.isFull();
                span = spans.endingAfter(span.to())) {
            add(span.from(), span.to(), parcel);
        }
        return !parcel.isFull();
    }

    private long add(long from, long to, Parcel parcel) throws IOException {
        return parcel.add(queue.subscription.context.state().queues(), queue.queue, from, to, Parcel.Label.NONE);
    }
}
