package dev.furrow.broker.consume;

import dev.furrow.broker.state.Spans;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Who holds each queue of a subscription that is ordered by queue. A holder is streamed the queue's messages under one
 * lease name, without waiting for acks.
 *
 * <p>Invariant: a turn starts only when nothing of its queue is claimed, and ends when nothing is again. Once a message
 * has come back unacked, nothing more is leased in that turn, so that the next one starts with that message.
 */
final class Turns {
    /** How long a holder keeps a queue that a less busy consumer could take. */
    private static final long FAIR_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    static final class Turn {
        final Receiver holder;
        final long lease;
        long checkedNanos;
        boolean interrupted;

        Turn(Receiver holder, long lease, long nowNanos) {
            this.holder = holder;
            this.lease = lease;
            checkedNanos = nowNanos;
        }
    }

    /** What a receiver may do with a queue that has work. */
    enum Access {
        LEASE,
        /** Another receiver may. */
        PASS,
        /** Nobody may, until the queue's claims have ended. */
        WAIT
    }

    private final Subscription subscription;
    private final Map<Receiver, Integer> counts = new HashMap<>();

    Turns(Subscription subscription) {
        this.subscription = subscription;
    }

    /** On LEASE, the queue's turn is the receiver's. */
    Access access(QueueLeases queue, Receiver receiver, long leaseNumber) {
        long now = subscription.context.clock().nanos();
        Turn turn = queue.turn;
        if (turn == null) {
            if (!queue.claims.isEmpty()) {
                return Access.WAIT; // They are of an earlier leader, or from before the group was ordered.
            }
            if (wakeLessBusy(receiver, count(receiver))) {
                return Access.PASS;
            }
            queue.turn = new Turn(receiver, queue.leaseName(leaseNumber), now);
            counts.merge(receiver, 1, Integer::sum);
            return Access.LEASE;
        }
        if (turn.holder.equals(receiver) && now - turn.checkedNanos >= FAIR_NANOS) {
            turn.checkedNanos = now;
            turn.interrupted |= wakeLessBusy(receiver, count(receiver) - 1);
        }
        if (turn.interrupted) {
            return Access.WAIT;
        }
        return turn.holder.equals(receiver) ? Access.LEASE : Access.PASS;
    }

    static void interrupt(QueueLeases queue) {
        if (queue.turn != null) {
            queue.turn.interrupted = true;
        }
    }

    static void onFailure(QueueLeases queue) {
        interrupt(queue);
        queue.holderFailed = true;
    }

    /** A holder tries one message at a time, so none from this offset on can have had its attempt. */
    static long triedUpTo(QueueLeases queue) {
        return queue.holderFailed ? 0 : queue.firstUnacked(0) + 1;
    }

    /** A message is ready that the holder may be past. */
    static void interruptIfPassed(QueueLeases queue, long offset) {
        Spans.Span<Claim> later = queue.claims.endingAfter(offset);
        if (later != null) {
            interrupt(queue);
        }
    }

    /** Ends the queue's turn if its claims have ended. */
    void afterChange(QueueLeases queue) {
        if (!queue.claims.isEmpty()) {
            return;
        }
        queue.holderFailed = false;
        Turn ended = queue.turn;
        if (ended != null) {
            queue.turn = null;
            counts.computeIfPresent(ended.holder, (holder, count) -> count == 1 ? null : count - 1);
        }
        if (subscription.isOrderedByQueue()) {
            subscription.offer(queue);
            subscription.wakeWaiting();
        }
    }

    /** Wakes another receiver that could take work and holds fewer than {@code turns} queues, if there is one. */
    private boolean wakeLessBusy(Receiver receiver, int turns) {
        for (Receiver other : subscription.receivers) {
            if (turns > 0 && !other.equals(receiver) && count(other) < turns && other.isHungry()) {
                subscription.wake(other);
                return true;
            }
        }
        return false;
    }

    private int count(Receiver receiver) {
        return counts.getOrDefault(receiver, 0);
    }
}
