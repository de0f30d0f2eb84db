package dev.furrow.store.queue;

import org.jspecify.annotations.Nullable;

/**
 * One queue of a topic. Only the dispatching thread may use it.
 *
 * <p>Invariant: its index is the pages in RocksDB, then {@code sealed}, then {@code open}, without a gap up to {@code
 * end}. A queue that has been idle for two checkpoints has neither.
 */
public final class LogicalQueue {
    private final int topicId;
    private final int number;

    long end;
    /** The items since the last checkpoint. */
    @Nullable
    IndexPage open;
    /** The items of the last checkpoint, which may still be on their way to RocksDB. Never changed again. */
    @Nullable
    IndexPage sealed;

    /** The last two pages that were read from RocksDB, since scattered reads come back to them. */
    @Nullable
    IndexPage recent;

    @Nullable
    IndexPage lessRecent;

    LogicalQueue(int topicId, int number) {
        this.topicId = topicId;
        this.number = number;
    }

    public int topicId() {
        return topicId;
    }

    public int number() {
        return number;
    }

    /** The offset that the next message will get. */
    public long end() {
        return end;
    }
}
