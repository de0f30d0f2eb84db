package dev.furrow.client.cluster;

import static java.util.Objects.requireNonNull;

import dev.furrow.client.FurrowException;
import dev.furrow.v1.ErrorCode;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A request that is safe to repeat, repeated until a shard's leader answers it or its time is up. */
public final class LeaderCall<Q, R> implements Link.Events<Q, R> {
    private final CompletableFuture<R> result = new CompletableFuture<>();

    private final Cluster cluster;
    private final int shard;
    private final MethodDescriptor<Q, R> method;
    private final IntFunction<Q> request;

    // Only the control thread touches these.
    private @Nullable Link<Q, R> current;
    private @Nullable FurrowException lastFailure;
    private int failures;
    private int sent;

    /** Whether the current link has carried the request, and has not brought a refusal of it. */
    private boolean carried;

    /** Whether an earlier link carried it, and ended with nothing decided. */
    private boolean carriedBefore;

    LeaderCall(Cluster cluster, int shard, MethodDescriptor<Q, R> method, IntFunction<Q> request) {
        this.cluster = cluster;
        this.shard = shard;
        this.method = method;
        this.request = request;
    }

    /** Completes on a network thread. */
    public CompletableFuture<R> result() {
        return result;
    }

    /** Whether the request may have taken effect although the call failed. Ask on the control thread. */
    public boolean isInDoubt() {
        return carried || carriedBefore;
    }

    void start(Duration patience) {
        Threads.Timer deadline = cluster.threads()
                .after(patience.toNanos(), () -> result.completeExceptionally(cluster.timedOut(shard, lastFailure)));
        Futures.when(result, answer -> deadline.cancel(), failure -> {
            deadline.cancel();
            cluster.threads().control(() -> requireNonNull(current).cancel());
        });
        current = cluster.open(shard, method, this, 0);
    }

    @Override
    public void opened(Link<Q, R> link) {
        if (!result.isDone()) {
            carried = true;
            link.send(request.apply(sent++));
            link.halfClose();
        }
    }

    @Override
    public void received(Link<Q, R> link, R response) {
        result.complete(response);
    }

    @Override
    public void ended(Link<Q, R> link, FurrowException cause) {
        if (result.isDone()) {
            return;
        }
        if (Cluster.isPassing(cause)) {
            carriedBefore |= carried;
            carried = false;
            lastFailure = cause;
            current = cluster.open(shard, method, this, ++failures);
        } else {
            // A refusal speaks for its own link alone, and a fault for nothing.
            carried &= cause.code() == ErrorCode.INTERNAL;
            result.completeExceptionally(cause);
        }
    }
}
