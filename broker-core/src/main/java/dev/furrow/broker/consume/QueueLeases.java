package dev.furrow.broker.consume;

import dev.furrow.broker.state.Progress;
import dev.furrow.broker.state.Spans;
import dev.furrow.broker.v1.Mark;
import dev.furrow.broker.v1.Standing;
import dev.furrow.broker.v1.Standing.State;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.store.queue.LogicalQueues;
import dev.furrow.v1.QueueProgress;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Where one subscription stands in one queue, message by message.
 *
 * <pre>
 * new      --lease-->                     leased
 * ready    --lease-->                     leased
 * leased   --expiry or release-->         ready
 * leased   --fail-->                      retrying
 * retrying --the end of its wait-->       ready
 * any      --ack-->                       acked
 * </pre>
 *
 * Invariant: messages from {@code next} on are new. One before it is in {@code ready}, or in {@code held}, or acked.
 */
final class QueueLeases {
    final LogicalQueue queue;
    /** Whether the subscription has this queue in its list of those that may have work. */
    boolean listed;

    private final Subscription subscription;
    /** How many attempts each has had. */
    private final Spans<Integer> ready = new Spans<>();

    private final Spans<Hold> held = new Spans<>();
    private long next;

    QueueLeases(Subscription subscription, LogicalQueue queue) {
        this.subscription = subscription;
        this.queue = queue;
    }

    /** Takes over committed progress. Leases and waits start again, since no clock is shared between leaders. */
    void restore(Progress progress) {
        next = progress.next();
        progress.forEachUnsettled((from, to, standing) -> {
            subscription.unsettled += to - from;
            place(from, to, standing);
        });
    }

    boolean hasRedeliveries() {
        return ready.size() > 0;
    }

    boolean hasNewMessages() {
        return next < queue.end();
    }

    /** Leases one run of messages, as far as the parcel has room: the oldest that are ready, or else new ones. */
    void lease(LogicalQueues index, Parcel parcel, long lease, int millis) throws IOException {
        Spans.Span<Integer> again = ready.first();
        long from = again == null ? next : again.from();
        int attempt = again == null ? 1 : again.value() + 1;
        long room = Subscription.UNSETTLED_CAP - subscription.unsettled;
        long limit = again == null ? Math.min(queue.end(), next + room) : again.to();
        long to = parcel.add(index, queue, from, limit, attempt, lease);
        if (again == null) {
            subscription.unsettled += to - from;
            next = to;
        } else {
            ready.remove(from, to);
        }
        place(from, to, standing(State.LEASED, attempt, lease, millis));
        subscription.logSoon(this, from, to);
    }

    void ack(long from, long to) {
        // An earlier leader may have leased messages without getting that into the log.
        if (from > next) {
            subscription.unsettled += from - next;
            place(next, from, Standing.getDefaultInstance());
        } else if (from < next) {
            long before = ready.count() + held.count();
            ready.remove(from, to);
            held.remove(from, to, hold -> true, (start, end, hold) -> hold.shrink(end - start));
            subscription.unsettled -= before - ready.count() - held.count();
        }
        next = Math.max(next, to);
    }

    /** What becomes of leased messages, given how they stood. */
    interface Change {
        Standing apply(Standing leased);
    }

    /** Changes the messages of a range that {@code lease} still holds, and says whether that was all of them. */
    boolean change(long from, long to, long lease, Change change, Consumer<Mark> marks) {
        long[] changed = {0};
        Predicate<Hold> ofLease = hold -> hold.standing.getState() == State.LEASED && hold.standing.getLease() == lease;
        held.remove(from, to, ofLease, (start, end, hold) -> {
            hold.shrink(end - start);
            changed[0] += end - start;
            Standing standing = change.apply(hold.standing);
            place(start, end, standing);
            marks.accept(mark(start, end, standing));
        });
        return changed[0] == to - from;
    }

    /** Gives a mark for each unacked part of a range, as it stands now. */
    void describe(long from, long to, Consumer<Mark> marks) {
        ready.forEach(from, to, (start, end, attempts) -> marks.accept(mark(start, end, ready(attempts))));
        held.forEach(from, to, (start, end, hold) -> marks.accept(mark(start, end, hold.standing)));
    }

    QueueProgress progress() {
        long[] retrying = {0};
        held.forEach(0, next, (from, to, hold) -> {
            retrying[0] += hold.standing.getState() == State.RETRYING ? to - from : 0;
        });
        return QueueProgress.newBuilder()
                .setQueue(queue.number())
                .setFloor(Math.min(start(ready), start(held)))
                .setEnd(queue.end())
                .setReady(ready.count() + queue.end() - next)
                .setLeased(held.count() - retrying[0])
                .setRetrying(retrying[0])
                .build();
    }

    /** Stops the timers. */
    void close() {
        held.forEach(0, next, (from, to, hold) -> subscription.timers.cancel(hold));
    }

    static Standing ready(int attempts) {
        return standing(State.READY, attempts, 0, 0);
    }

    static Standing standing(State state, int attempts, long lease, int millis) {
        return Standing.newBuilder()
                .setState(state)
                .setAttempts(attempts)
                .setLease(lease)
                .setMillis(millis)
                .build();
    }

    private void place(long from, long to, Standing standing) {
        if (standing.getState() == State.READY) {
            ready.put(from, to, standing.getAttempts());
            subscription.offer(this);
        } else {
            Hold hold = new Hold(from, to, standing);
            held.put(from, to, hold);
            subscription.timers.set(hold, standing.getMillis());
        }
    }

    private Mark mark(long from, long to, Standing standing) {
        return Progress.mark(queue.topicId(), queue.number(), from, to, standing);
    }

    private long start(Spans<?> spans) {
        Spans.Span<?> first = spans.first();
        return first == null ? next : first.from();
    }

    /** A lease or a wait on a range, with the timer that ends it. Settlements may take parts of the range away. */
    private final class Hold extends Timers.Timer {
        final Standing standing;
        private final long from;
        private final long to;
        private long remaining;

        Hold(long from, long to, Standing standing) {
            this.from = from;
            this.to = to;
            this.standing = standing;
            remaining = to - from;
        }

        void shrink(long messages) {
            remaining -= messages;
            if (remaining == 0) {
                subscription.timers.cancel(this);
            }
        }

        @Override
        void fire() {
            held.remove(from, to, this::equals, (start, end, hold) -> place(start, end, ready(standing.getAttempts())));
            subscription.logSoon(QueueLeases.this, from, to);
        }
    }
}
