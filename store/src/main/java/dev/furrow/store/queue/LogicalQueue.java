package dev.furrow.store.queue;

import org.jspecify.annotations.Nullable;

/**
 * One queue of a topic. Only the dispatching thread may use it.
 *
 * <p>Invariant: its index is the pages in RocksDB, then {@code sealed}, then {@code open}. With its carried batches that
 * leaves no gap from {@code start} to {@code end}. A queue that has been idle for two checkpoints has no page in memory.
 */
public final class LogicalQueue {
    private final int topicId;
    private final int number;

    long start;
    long end;
    long bytes;

    /** Its carried batches lie between these offsets. */
    long carriedStart;

    long carriedEnd;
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

    /** The first offset that retention has left. */
    public long start() {
        return start;
    }

    /** The length of the records from the start on. */
    public long bytes() {
        return bytes;
    }

    /** Only a carried batch can be read before the start. */
    public boolean hasCarried() {
        return carriedEnd > 0;
    }

    /** The offset that the next message will get. */
    public long end() {
        return end;
    }
}
