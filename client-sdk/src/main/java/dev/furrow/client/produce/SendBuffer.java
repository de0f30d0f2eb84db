package dev.furrow.client.produce;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.client.FurrowException;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Threads;
import dev.furrow.v1.ErrorCode;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Bounds a producer's memory, and runs its callbacks. Its monitor is the producer's one lock.
 *
 * <p>A message takes room until its callbacks have run, so slow callbacks hold senders back. A callback that sends
 * cannot wait for other callbacks, so for it only unanswered messages count.
 */
final class SendBuffer {
    final boolean stopsOnFailure;

    final long capacityBytes;
    private final ExecutorService callbacks;
    private volatile @Nullable Thread callbackThread;
    private long usedBytes;
    private long answeredBytes;
    private @Nullable FurrowException stoppedBy;

    SendBuffer(long capacityBytes, boolean stopsOnFailure, Threads threads) {
        this.stopsOnFailure = stopsOnFailure;
        this.capacityBytes = capacityBytes;
        callbacks = Executors.newSingleThreadExecutor(task -> {
            Thread thread = threads.newThread("producer", task);
            callbackThread = thread;
            return thread;
        });
    }

    /** A message goes in while there is any room, so one of any size gets its turn. */
    boolean isFull() {
        return usedBytes >= capacityBytes;
    }

    long freeBytes() {
        return capacityBytes - usedBytes;
    }

    /** An accepted send has failed. */
    void failed(FurrowException cause) {
        if (stopsOnFailure && stoppedBy == null) {
            stoppedBy = cause;
        }
    }

    void checkNotStopped() {
        if (stoppedBy != null) {
            throw stoppedBy;
        }
    }

    void take(long bytes) {
        usedBytes += bytes;
    }

    synchronized void awaitRoom(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (usedBytes - (inCallback() ? answeredBytes : 0) >= capacityBytes) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                throw new FurrowException(
                        ErrorCode.OVERLOADED,
                        "the producer's buffer stayed full for the whole timeout: see `furrow cluster status`");
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                throw Futures.interrupted();
            }
        }
    }

    /** Runs {@code complete} after all earlier ones, then frees {@code bytes} and runs {@code freed} under the lock. */
    synchronized void answer(long bytes, Runnable complete, Runnable freed) {
        answeredBytes += bytes;
        // Only a callback can be waiting for this, and waking the others would be in vain.
        if (answeredBytes > bytes) {
            notifyAll();
        }
        callbacks.execute(() -> {
            try {
                complete.run();
            } finally {
                free(bytes, freed);
            }
        });
    }

    private synchronized void free(long bytes, Runnable freed) {
        usedBytes -= bytes;
        answeredBytes -= bytes;
        freed.run();
        notifyAll();
    }

    boolean inCallback() {
        return Thread.currentThread().equals(callbackThread);
    }

    void close() {
        callbacks.shutdown();
        if (!inCallback()) {
            Uninterruptibles.awaitTerminationUninterruptibly(callbacks);
        }
    }
}
