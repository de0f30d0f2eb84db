package dev.furrow.broker.consume;

import dev.furrow.api.Runs;
import dev.furrow.broker.read.Parcel;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.state.Progress;
import dev.furrow.broker.state.Spans;
import dev.furrow.broker.v1.Standing;
import dev.furrow.broker.v1.Standing.State;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.store.queue.LogicalQueues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where one subscription stands in one queue, message by message.
 *
 * <pre>
 * new      --lease-->                        leased
 * new      --a sieve takes it in-->          ready, and then acked (filtered out) or blocked (behind its key)
 * blocked  --the ack of the one before-->    ready
 * ready    --lease-->                        leased
 * leased   --expiry or release-->            ready
 * leased   --fail-->                         retrying
 * retrying --the end of its wait-->          ready
 * leased   --last attempt, or atomic write-->  pinned, and then acked
 * any      --ack-->                          acked
 * acked    --redrive-->                      ready
 * </pre>
 *
 * Invariant: messages from {@code next} on are new. One before it is in {@code ready}, {@code claims} or its sieve's
 * blocked ones, or is acked.
 */
final class QueueLeases {
    /** A lease's name starts with its queue's epoch, by which an ack from before a seek is known. */
    private static final int LEASE_BITS = 48;

    private static final long LEASE_MASK = (1L << LEASE_BITS) - 1;

    /** Messages further apart get claims of their own, since an expiry looks at all that lies between. */
    private static final int CLAIM_GAP = 1024;

    final Subscription subscription;
    final LogicalQueue queue;
    /** How many attempts each has had. */
    final Spans<Integer> ready = new Spans<>();

    final Spans<Claim> claims = new Spans<>();
    /** Whether the subscription has this queue in its list of those that may have work. */
    boolean listed;
    /** Set while the group has a filter or is ordered by key. */
    @Nullable
    Sieve sieve;
    /** Set while the group is ordered by queue and something is claimed. */
    Turns.@Nullable Turn turn;
    /** An attempt has failed since nothing was last claimed. A queue's holder tries no other message after that. */
    boolean holderFailed;

    long next;
    private int epoch;

    /** Acked messages that become ready once a redrive has stored them again, unless an ack or a seek comes first. */
    private @Nullable Spans<Boolean> restoring;

    /** What becomes of claimed messages. They are in no state when it is called. */
    interface Change {
        void apply(long from, long to, Standing standing);
    }

    QueueLeases(Subscription subscription, LogicalQueue queue) {
        this.subscription = subscription;
        this.queue = queue;
    }

    /** Takes over committed progress. Leases and waits start again, since no clock is shared between leaders. */
    void restore(Progress progress) {
        next = progress.next();
        epoch = progress.epoch();
        progress.forEachUnsettled((from, to, standing) -> {
            subscription.unsettled += to - from;
            place(from, to, standing);
        });
    }

    /** Starts afresh with the subscription's filter and ordering. */
    void reconsider() {
        if (sieve != null) {
            sieve.dissolve();
        }
        sieve = subscription.needsSieve() ? new Sieve(this) : null;
        subscription.offer(this);
    }

    /** Forgets all progress and starts at {@code offset}. */
    void seek(long offset, Marks marks) {
        drop(0, next);
        next = offset;
        epoch++;
        reconsider();
        marks.restart(queue.topicId(), queue.number(), offset, epoch);
    }

    long leaseName(long number) {
        return ((long) epoch << LEASE_BITS) | (number & LEASE_MASK);
    }

    boolean isOfThisEpoch(long lease) {
        return lease == leaseName(lease);
    }

    /** How many new messages the cap has room for. */
    long takeable() {
        return Math.min(queue.end() - next, subscription.room());
    }

    boolean hasWork() {
        Spans.Span<Integer> first = ready.first();
        return sieve == null ? first != null || takeable() > 0 : first != null && first.from() < sieve.seenUpTo();
    }

    /** Leases messages of one attempt, as far as the parcel has room: the oldest that are ready, or else new ones. */
    Claim lease(Parcel parcel, long lease, int millis, @Nullable Marks marks) throws IOException {
        Spans.Span<Integer> again = ready.first();
        int attempts = again == null ? 0 : again.value();
        long from = again == null ? next : again.from();
        Claim claim = new Claim(this, from, from, Standings.leased(attempts + 1, lease, millis), false);
        Parcel.Label label = new Parcel.Label(attempts + 1, lease, subscription.isOrderedByQueue());
        LogicalQueues index = subscription.context.state().queues();
        if (again == null) {
            next = parcel.add(index, queue, from, from + takeable(), label);
            subscription.unsettled += next - from;
            extend(claim, from, next, marks);
        }
        long limit = sieve == null ? next : sieve.seenUpTo();
        for (; again != null && again.value() == attempts && !parcel.isFull(); again = ready.first()) {
            if (again.from() >= limit || again.from() - claim.to > CLAIM_GAP) {
                break;
            }
            long to = parcel.add(index, queue, again.from(), Math.min(again.to(), limit), label);
            ready.remove(again.from(), to);
            extend(claim, again.from(), to, marks);
        }
        subscription.context.timers().set(claim, millis);
        return claim;
    }

    private void extend(Claim claim, long from, long to, @Nullable Marks marks) {
        claim.extend(from, to);
        claims.put(from, to, claim);
        if (marks != null) {
            mark(from, to, claim.standing, marks);
        }
    }

    /** Makes the new messages up to {@code to} ready. */
    void takeIn(long to) {
        long from = next;
        next = to;
        reopen(from, to);
    }

    /** Makes an acked message ready again, with no attempt, and says whether it was acked. An expired one must wait. */
    boolean revive(long offset, boolean expired) {
        // A dead letter can be read, and so redriven, before the dispatcher has acked its pinned origin.
        Claim claim = claims.get(offset);
        if (claim != null && claim.pinned) {
            drop(offset, offset + 1);
        }
        if (offset >= next || isUnsettled(offset) || (restoring != null && restoring.get(offset) != null)) {
            return false;
        }
        if (expired) {
            restoring = restoring == null ? new Spans<>() : restoring;
            restoring.put(offset, offset + 1, true);
        } else {
            reopen(offset, offset + 1);
        }
        return true;
    }

    boolean isRestoring() {
        return restoring != null && !restoring.isEmpty();
    }

    void onRestored(long offset) {
        if (restoring != null) {
            restoring.remove(offset, offset + 1, any -> true, (from, to, any) -> reopen(from, to));
        }
    }

    void ack(long from, long to) {
        // An earlier leader may have leased messages without getting that into the log.
        if (from > next) {
            takeIn(from);
        } else if (from < next) {
            drop(from, Math.min(to, next));
        }
        next = Math.max(next, to);
    }

    /** The parts of a range that {@code lease} holds. */
    List<Runs.Run> heldBy(long lease, long from, long to) {
        List<Runs.Run> held = new ArrayList<>(1);
        claims.forEach(from, to, (start, end, claim) -> {
            if (claim.isLease(lease)) {
                held.add(new Runs.Run(start, end));
            }
        });
        return held;
    }

    /** Changes the claimed messages of a range that pass {@code which}, and says whether that was all of them. */
    boolean change(long from, long to, Predicate<Claim> which, Change change) {
        long[] changed = {0};
        claims.remove(from, to, which, (start, end, claim) -> {
            shrink(claim, end - start);
            changed[0] += end - start;
            change.apply(start, end, claim.standing);
        });
        subscription.turns.afterChange(this);
        return changed[0] == to - from;
    }

    /** Gives messages that are in no state a standing. */
    void place(long from, long to, Standing standing) {
        if (standing.getState() == State.READY) {
            ready.put(from, to, standing.getAttempts());
            if (sieve != null) {
                sieve.onReady(from, to);
            }
            subscription.offer(this);
        } else {
            Claim claim = new Claim(this, from, to, standing, false);
            claims.put(from, to, claim);
            subscription.context.timers().set(claim, standing.getMillis());
        }
    }

    /** Keeps messages that are in no state for a write that is to ack them. */
    Claim pin(long from, long to, Standing standing) {
        Claim claim = new Claim(this, from, to, standing, true);
        claims.put(from, to, claim);
        return claim;
    }

    /** Acks what is left of a pinned claim within a range. A seek may have taken it away. */
    void ackPinned(Claim claim, long from, long to) {
        for (long at = from; at < to; ) {
            Spans.Span<Claim> span = claims.endingAfter(at);
            if (span == null || span.from() >= to) {
                return;
            }
            long start = Math.max(at, span.from());
            at = Math.min(to, span.to());
            if (span.value().equals(claim)) {
                drop(start, at);
            }
        }
    }

    /** Ends the attempt of messages that are in no state: they become {@code next}, or dead letters. */
    void endAttempt(long from, long to, Standing leased, @Nullable Standing next, String error) {
        Turns.onFailure(this);
        boolean spent = next == null || leased.getAttempts() >= subscription.group.getMaxAttempts();
        if (spent && subscription.hasDeadLetters()) {
            subscription.deadLetters.add(pin(from, to, leased), error);
        } else {
            subscription.context.meters().retried(to - from);
            int attempts = leased.getAttempts();
            place(
                    from,
                    to,
                    next != null
                            ? next
                            : Standings.retrying(attempts, Standings.backoffMillis(subscription.group, attempts)));
        }
    }

    /** Takes back messages that are in no state and were never tried. */
    void release(long from, long to, Standing leased) {
        Turns.interrupt(this);
        place(from, to, Standings.ready(leased.getAttempts() - 1));
    }

    void onTimeout(Claim claim) {
        long tried = subscription.isOrderedByQueue() ? Turns.triedUpTo(this) : Long.MAX_VALUE;
        change(claim.from, claim.to, claim::equals, (from, to, standing) -> {
            Standing again = Standings.ready(standing.getAttempts());
            long split = Math.max(from, Math.min(to, tried));
            if (standing.getState() == State.RETRYING) {
                place(from, to, again);
                return;
            }
            if (from < split) {
                endAttempt(from, split, standing, again, "the lease expired");
            }
            if (split < to) {
                release(split, to, standing);
            }
        });
        subscription.logSoon(this, claim.from, claim.to);
    }

    /** Gives a mark for each unacked part of a range that no write is deciding, as it stands now. */
    void describe(long from, long to, Marks marks) {
        Spans.Visitor<Integer> waiting = (start, end, attempts) -> mark(start, end, Standings.ready(attempts), marks);
        ready.forEach(from, to, waiting);
        if (sieve != null) {
            sieve.blocked.forEach(from, to, waiting);
        }
        claims.forEach(from, to, (start, end, claim) -> {
            if (!claim.pinned) {
                mark(start, end, claim.standing, marks);
            }
        });
    }

    /** Null for a message that is acked. */
    @Nullable
    Standing standing(long offset) {
        Claim claim = claims.get(offset);
        if (claim != null) {
            return claim.standing;
        }
        Integer attempts = offset >= next ? Integer.valueOf(0) : ready.get(offset);
        if (attempts == null && sieve != null) {
            attempts = sieve.blocked.get(offset);
        }
        return attempts == null ? null : Standings.ready(attempts);
    }

    /** The first unacked offset at or after {@code offset}, which may be the queue's end. */
    long firstUnacked(long offset) {
        long first = Math.min(start(ready, offset), start(claims, offset));
        return Math.max(offset, sieve == null ? first : Math.min(first, start(sieve.blocked, offset)));
    }

    /** How many messages are neither new nor acked. */
    long unsettled() {
        return ready.count() + claims.count() + (sieve == null ? 0 : sieve.blocked.count());
    }

    long unacked() {
        return unsettled() + queue.end() - next;
    }

    void mark(long from, long to, @Nullable Standing standing, Marks marks) {
        marks.add(queue.topicId(), queue.number(), from, to, standing);
    }

    private boolean isUnsettled(long offset) {
        return standing(offset) != null;
    }

    private void reopen(long from, long to) {
        subscription.unsettled += to - from;
        if (sieve != null) {
            sieve.unseen.put(from, to, true);
        }
        Turns.interruptIfPassed(this, from);
        place(from, to, Standings.ready(0));
    }

    /** Forgets the messages of a range before {@code next}, whatever their state. */
    private void drop(long from, long to) {
        if (restoring != null) {
            restoring.remove(from, to);
        }
        long before = unsettled();
        Spans.Visitor<Object> gone = sieve == null ? (start, end, value) -> {} : sieve::onGone;
        if (sieve != null) {
            sieve.forget(from, to);
        }
        ready.remove(from, to, attempts -> true, gone::visit);
        claims.remove(from, to, claim -> true, (start, end, claim) -> {
            shrink(claim, end - start);
            gone.visit(start, end, claim);
        });
        subscription.turns.afterChange(this);
        subscription.onAcked(before - unsettled());
    }

    private void shrink(Claim claim, long messages) {
        claim.remaining -= messages;
        if (claim.remaining == 0) {
            subscription.context.timers().cancel(claim);
        }
    }

    private long start(Spans<?> spans, long offset) {
        Spans.Span<?> first = spans.endingAfter(offset);
        return first == null ? next : first.from();
    }
}
