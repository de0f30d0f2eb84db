package dev.furrow.client.consume;

import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The first {@code count} messages of a slice, for handlers to claim one by one. */
final class Work {
    final ShardFeed feed;
    final LeasedSlice slice;
    final int count;
    /** Whether a message may be started only while its lease is certainly running. */
    final boolean ordered;
    /** Its queue, when the group is ordered by queue. Only one handler then has it at a time. */
    final @Nullable Turn turn;
    /** Guarded by the monitor of the slice's settler. */
    int unhandled;

    private final AtomicInteger next = new AtomicInteger();

    Work(ShardFeed feed, LeasedSlice slice, int count, boolean ordered, @Nullable Turn turn) {
        this.feed = feed;
        this.slice = slice;
        this.count = count;
        this.ordered = ordered;
        this.turn = turn;
        unhandled = count;
    }

    /** The index of a message that is now the caller's to handle, or -1. */
    int claim() {
        int index = next.getAndIncrement();
        return index < count ? index : -1;
    }

    /** Claims all that are left, and returns the index of the first. */
    int claimRest() {
        return Math.min(count, next.getAndSet(count));
    }

    int unclaimed() {
        return Math.max(0, count - next.get());
    }
}
