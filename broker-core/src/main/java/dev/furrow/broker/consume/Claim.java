package dev.furrow.broker.consume;

import dev.furrow.broker.lead.Timers;
import dev.furrow.broker.v1.Standing;

/**
 * What keeps a range of messages from being leased: a lease, the wait before a retry, or a write that is about to ack
 * them. Settlements may take parts of the range away.
 */
final class Claim extends Timers.Timer {
    final QueueLeases queue;
    final long from;

    /** Between these lie its messages, and in a lease possibly others. */
    long to;

    final Standing standing;
    /** A write decides its fate, so it has no timer, takes no verdict but an ack, and is not logged. */
    final boolean pinned;

    long remaining;

    Claim(QueueLeases queue, long from, long to, Standing standing, boolean pinned) {
        this.queue = queue;
        this.from = from;
        this.to = to;
        this.standing = standing;
        this.pinned = pinned;
        remaining = to - from;
    }

    void extend(long runFrom, long runTo) {
        remaining += runTo - runFrom;
        to = runTo;
    }

    boolean isLease() {
        return !pinned && standing.getState() == Standing.State.LEASED;
    }

    boolean isLease(long lease) {
        return isLease() && standing.getLease() == lease;
    }

    @Override
    protected void fire() {
        queue.onTimeout(this);
    }
}
