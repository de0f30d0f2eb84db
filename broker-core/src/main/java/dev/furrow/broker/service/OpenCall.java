package dev.furrow.broker.service;

import dev.furrow.api.ApiException;
import dev.furrow.broker.dispatch.Leader;
import dev.furrow.rpc.Statuses;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The responding side of a call to one leader. Unlike gRPC's, it is safe for any thread and ignores late writes. */
final class OpenCall<R> implements Leader.Call {
    final Leader leader;
    final ServerCallStreamObserver<R> stream;

    private final CompletableFuture<Void> end = new CompletableFuture<>();
    private final CompletableFuture<Void> cancel = new CompletableFuture<>();
    private final CompletableFuture<Void> sent = new CompletableFuture<>();
    private volatile boolean ended;

    OpenCall(Leader leader, StreamObserver<R> responses) {
        this.leader = leader;
        stream = (ServerCallStreamObserver<R>) responses;
        stream.setOnCancelHandler(() -> {
            end(() -> {});
            cancel.complete(null);
            sent.complete(null);
        });
        stream.setOnCloseHandler(() -> sent.complete(null));
        leader.join(this);
    }

    /** Runs {@code action} once, however the call ends. */
    void whenEnded(Runnable action) {
        var unused = end.thenRun(action);
    }

    /** Runs {@code action} once the response has left the broker's memory. */
    void whenSent(Runnable action) {
        var unused = sent.thenRun(action);
    }

    /** Ends the call as if its client had cancelled it. */
    void withdraw(ApiException error) {
        fail(error);
        cancel.complete(null);
    }

    /** Has the dispatcher run {@code action} if the call is cancelled, even after a response that did not get out. */
    void whenCancelled(Runnable action) {
        var unused = cancel.thenRun(() -> leader.execute(this, duties -> action.run()));
    }

    boolean isEnded() {
        return ended;
    }

    synchronized void send(R response) {
        if (!ended) {
            stream.onNext(response);
        }
    }

    void complete() {
        end(stream::onCompleted);
    }

    /** Ends a unary call with the outcome of a future. */
    void answer(@Nullable R response, @Nullable Throwable error) {
        if (error != null) {
            end(() -> stream.onError(Statuses.toStatus(error)));
        } else {
            end(() -> {
                stream.onNext(response);
                stream.onCompleted();
            });
        }
    }

    @Override
    public void fail(ApiException error) {
        answer(null, error);
    }

    private void end(Runnable lastWords) {
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
            lastWords.run();
        }
        leader.leave(this);
        end.complete(null);
    }
}
