package dev.furrow.store;

import java.util.concurrent.locks.LockSupport;

/**
 * Cuts one thread's long job into short stretches. Linux may queue a thread with a message behind the job while another
 * core idles, and look again only at its next tick, 4 ms on many kernels. Pauses take at most a fifth of the time.
 */
public final class Pacer {
    private static final long SHORTEST_STRETCH_NANOS = 300_000;
    private static final int STRETCH_PER_PAUSE = 4;

    private long pauseNanos = System.nanoTime() + SHORTEST_STRETCH_NANOS;

    /** Leaves the core for a moment, if the stretch is over. */
    public void step() {
        long start = System.nanoTime();
        if (start - pauseNanos >= 0) {
            // Any wait is rounded up to about 50 microseconds. A yield would be ignored, or cost a whole slice.
            LockSupport.parkNanos(20_000);
            long end = System.nanoTime();
            pauseNanos = end + Math.max(SHORTEST_STRETCH_NANOS, STRETCH_PER_PAUSE * (end - start));
        }
    }
}
