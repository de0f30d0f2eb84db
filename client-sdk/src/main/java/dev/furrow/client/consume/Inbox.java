package dev.furrow.client.consume;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The slices that wait for a listener's handlers, in order of arrival. Handlers share the oldest slice and claim its
 * messages one by one, so no message is stuck behind a slow one, and the lock is taken once for each slice.
 */
final class Inbox {
    final Pace pace;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition filled = lock.newCondition();
    private final Deque<Work> waiting = new ArrayDeque<>();
    private volatile long allowance;
    private volatile boolean closed;

    /** The first {@code count} messages of a slice. */
    static final class Work {
        final ShardFeed feed;
        final LeasedSlice slice;
        /** Guarded by the monitor of the slice's settler. */
        int unhandled;

        private final int count;
        private final AtomicInteger next = new AtomicInteger();

        private Work(ShardFeed feed, LeasedSlice slice, int count) {
            this.feed = feed;
            this.slice = slice;
            this.count = count;
            unhandled = count;
        }

        /** The index of a message that is now the caller's to handle, or -1. */
        int claim() {
            int index = next.getAndIncrement();
            return index < count ? index : -1;
        }

        private int unclaimed() {
            return count - next.get();
        }
    }

    Inbox(int concurrency, long limit) {
        pace = new Pace(concurrency);
        allowance = limit;
    }

    /** How many more messages it will take. */
    long allowance() {
        return allowance;
    }

    boolean isClosed() {
        return closed;
    }

    /** Takes as much of {@code slices} as it may, and releases the rest. */
    void offer(ShardFeed feed, List<LeasedSlice> slices) {
        List<Runnable> releases = new ArrayList<>();
        lock.lock();
        try {
            long left = allowance;
            for (LeasedSlice slice : slices) {
                int taken = (int) Math.min(slice.count(), left);
                left -= taken;
                if (taken > 0) {
                    waiting.addLast(new Work(feed, slice, taken));
                }
                if (taken < slice.count()) {
                    releases.add(() -> slice.settler.release(slice, taken));
                }
            }
            allowance = left;
            filled.signal();
        } finally {
            lock.unlock();
        }
        releases.forEach(Runnable::run);
    }

    /** Takes note of the caller's last stretch of work, and waits for its next. Returns null once closed. */
    @Nullable
    Work next(int handled, long busyNanos) {
        lock.lock();
        try {
            if (handled > 0) {
                pace.record(handled, busyNanos);
            }
            while (!closed) {
                Work head = waiting.peekFirst();
                if (head == null) {
                    filled.awaitUninterruptibly();
                } else if (head.unclaimed() <= 0) {
                    waiting.removeFirst();
                } else {
                    // Each handler wakes one more, so no more wake than find work.
                    if (head.unclaimed() > 1 || waiting.size() > 1) {
                        filled.signal();
                    }
                    return head;
                }
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    /** Hands out nothing more, and releases what no handler has claimed. */
    void close() {
        List<Work> unclaimed;
        lock.lock();
        try {
            closed = true;
            allowance = 0;
            unclaimed = List.copyOf(waiting);
            waiting.clear();
            filled.signalAll();
        } finally {
            lock.unlock();
        }
        for (Work work : unclaimed) {
            work.slice.settler.release(work.slice, work.next.getAndSet(work.count));
        }
    }
}
