package dev.furrow.client.consume;

/**
 * What is left of a listener's limit. An ordered message may go back unhandled, so it counts for good only once its
 * handler starts. Safe for any thread.
 */
final class Allowance {
    private final boolean limited;
    private volatile long left;
    private long unstarted;

    Allowance(long limit) {
        limited = limit != Long.MAX_VALUE;
        left = limit;
    }

    long left() {
        return left;
    }

    /** How many of {@code count} messages the listener may take. */
    synchronized int take(int count, boolean ordered) {
        if (!limited) {
            return count;
        }
        int taken = (int) Math.min(count, left);
        left = left - taken;
        unstarted += ordered ? taken : 0;
        return taken;
    }

    /** Ordered messages go back. */
    synchronized void refund(int count) {
        if (limited) {
            left = left + count;
            unstarted -= count;
        }
    }

    /** The handler of an ordered message starts. */
    void started() {
        if (limited) {
            synchronized (this) {
                unstarted--;
            }
        }
    }

    boolean isSpent() {
        if (left > 0) {
            return false;
        }
        synchronized (this) {
            return left == 0 && unstarted == 0;
        }
    }
}
