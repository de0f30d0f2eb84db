package dev.furrow.client.consume;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The slices that wait for a listener's handlers, in order of arrival. Handlers share the oldest slice and claim its
 * messages one by one, so no message is stuck behind a slow one, and the lock is taken once for each slice. A slice that is in
 * turn goes to one handler alone.
 *
 * <p>A settler's monitor may be held when this lock is taken, and never the other way round.
 */
final class Inbox {
    final Pace pace;
    final Allowance allowance;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition filled = lock.newCondition();
    private final Deque<Work> waiting = new ArrayDeque<>();
    private volatile boolean closed;
    /** What {@link #stuck} last saw at the head. */
    private @Nullable Work seen;

    private int seenUnclaimed;

    Inbox(int concurrency, long limit) {
        pace = new Pace(concurrency);
        allowance = new Allowance(limit);
    }

    boolean isClosed() {
        return closed;
    }

    void add(List<Work> works) {
        lock.lock();
        try {
            waiting.addAll(works);
            filled.signal();
        } finally {
            lock.unlock();
        }
    }

    /** The work that is ordered by key, if no handler has started a message since the previous call. */
    List<Work> stuck() {
        lock.lock();
        try {
            Work head = waiting.stream()
                    .filter(work -> work.unclaimed() > 0)
                    .findFirst()
                    .orElse(null);
            boolean still = head != null && head.ordered && head.equals(seen) && head.unclaimed() == seenUnclaimed;
            seen = head;
            seenUnclaimed = head == null ? 0 : head.unclaimed();
            if (!still) {
                return List.of();
            }
            pace.restart();
            return waiting.stream()
                    .filter(work -> work.ordered && work.turn == null)
                    .toList();
        } finally {
            lock.unlock();
        }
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
                } else if (head.turn != null) {
                    waiting.removeFirst();
                    if (!waiting.isEmpty()) {
                        filled.signal();
                    }
                    return head;
                } else if (head.unclaimed() == 0) {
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
            unclaimed = List.copyOf(waiting);
            waiting.clear();
            filled.signalAll();
        } finally {
            lock.unlock();
        }
        for (Work work : unclaimed) {
            work.slice.settler.release(work.slice, work.claimRest());
        }
    }
}
