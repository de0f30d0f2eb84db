package dev.furrow.client.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.client.FurrowException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * A connection's threads. The control thread owns routing, retries and timers, and never blocks or runs users' code.
 * Users' code runs on the pool, or on a thread of a producer or listener, and never on a network thread.
 */
public final class Threads {
    private static final int POOL_THREADS = Math.max(4, Runtime.getRuntime().availableProcessors());
    private static final Duration CLOSE_WAIT = Duration.ofSeconds(5);

    private final ScheduledThreadPoolExecutor control = new ScheduledThreadPoolExecutor(
            1, task -> newThread("control", task), new ThreadPoolExecutor.DiscardPolicy());
    // This kind of pool adds a thread while a callback waits for another future.
    private final ForkJoinPool pool = new ForkJoinPool(POOL_THREADS, Threads::newPoolThread, null, true);

    Threads() {
        control.setRemoveOnCancelPolicy(true);
        control.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** Runs {@code task} on the control thread. */
    public void control(Runnable task) {
        control.execute(() -> guarded(task));
    }

    /** Runs {@code task} on the control thread after a delay. */
    public Timer after(long nanos, Runnable task) {
        Future<?> scheduled = control.schedule(() -> guarded(task), nanos, TimeUnit.NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    /** Runs {@code task} on the pool, or here once that is closed, so that no future is left open. */
    public void pool(Runnable task) {
        try {
            pool.execute(task);
        } catch (RejectedExecutionException e) {
            task.run();
        }
    }

    /** A future that follows {@code internal}, and whose callbacks run on the pool. */
    public <T> CompletableFuture<T> forUser(CompletableFuture<T> internal) {
        CompletableFuture<T> visible = new CompletableFuture<>();
        Executor completer = internal.isDone() ? Runnable::run : this::pool;
        Futures.when(
                internal,
                value -> completer.execute(() -> visible.complete(value)),
                failure -> completer.execute(() -> visible.completeExceptionally(failure)));
        return visible;
    }

    /** As {@link #forUser}, and a refusal of the arguments fails the future too. */
    public <T> CompletableFuture<T> startForUser(Supplier<CompletableFuture<T>> start) {
        try {
            return forUser(start.get());
        } catch (FurrowException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** A daemon thread, not yet started. */
    public Thread newThread(String role, Runnable task) {
        Thread thread = new Own(this, task, "furrow-" + role);
        thread.setDaemon(true);
        return thread;
    }

    /** Whether the caller runs on one of these threads. */
    public boolean isCurrent() {
        return (Thread.currentThread() instanceof Own own && own.owner == this) || ForkJoinTask.getPool() == pool;
    }

    void close() {
        for (ExecutorService executor : List.of(control, pool)) {
            executor.shutdown();
            if (!Uninterruptibles.awaitTerminationUninterruptibly(executor, CLOSE_WAIT)) {
                LoggerFactory.getLogger(Threads.class).warn("A callback is still running after its connection closed");
            }
        }
    }

    /** The error boundary for tasks whose executor would swallow what they throw. */
    static void guarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            LoggerFactory.getLogger(Threads.class).error("A fault in Furrow's SDK", e);
        }
    }

    private static ForkJoinWorkerThread newPoolThread(ForkJoinPool pool) {
        ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
        thread.setName("furrow-callback");
        return thread;
    }

    /** A task that is waiting for its time. */
    public interface Timer {
        void cancel();
    }

    private static final class Own extends Thread {
        final Threads owner;

        Own(Threads owner, Runnable task, String name) {
            super(task, name);
            this.owner = owner;
        }
    }
}
