package dev.furrow.client.cluster;

import dev.furrow.client.FurrowException;
import dev.furrow.v1.ErrorCode;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** Joins and waits for futures, with failures as {@link FurrowException}. */
public final class Futures {
    private Futures() {}

    /** Waits for {@code future}. An interrupt cancels it. */
    public static <T> T await(CompletableFuture<T> future) {
        try {
            return future.get();
        } catch (ExecutionException e) {
            // A new exception, so that its stack trace is the caller's.
            FurrowException failure = FurrowException.of(e);
            FurrowException here = new FurrowException(failure.code(), failure.getMessage());
            here.initCause(failure.getCause());
            throw here;
        } catch (InterruptedException e) {
            future.cancel(false);
            throw interrupted();
        }
    }

    /** Restores the thread's interrupt, and returns the failure to throw. */
    public static FurrowException interrupted() {
        Thread.currentThread().interrupt();
        return new FurrowException(ErrorCode.UNAVAILABLE, "interrupted while waiting for the cluster");
    }

    public static CompletableFuture<Void> all(Collection<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Calls one of the two, on the thread that completes {@code future}. */
    @SuppressWarnings("FutureReturnValueIgnored") // What the two throw is logged.
    public static <T> void when(CompletableFuture<T> future, Consumer<T> succeeded, Consumer<FurrowException> failed) {
        future.whenComplete((value, thrown) -> {
            if (thrown == null) {
                Threads.guarded(() -> succeeded.accept(value));
            } else {
                Threads.guarded(() -> failed.accept(FurrowException.of(thrown)));
            }
        });
    }

    /** Calls {@code action} however {@code future} ends. */
    public static void after(CompletableFuture<?> future, Runnable action) {
        when(future, value -> action.run(), failure -> action.run());
    }
}
