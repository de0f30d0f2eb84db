package dev.furrow.broker.service;

import dev.furrow.api.Limits;
import dev.furrow.broker.dispatch.Leader;
import dev.furrow.rpc.Budget;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;

/**
 * A two-way stream with back pressure. It reads the next request only while few are unanswered, the broker's budget has
 * room, and the client is taking its responses. Otherwise the transport's flow control makes the client wait.
 */
abstract class RequestStream<Q, R> implements StreamObserver<Q> {
    final OpenCall<R> call;

    private final Budget budget;
    private final Runnable resume = this::readIfAble;
    private int unanswered;
    private boolean reading;
    private boolean draining;

    RequestStream(Leader leader, StreamObserver<R> responses, Budget budget) {
        this.budget = budget;
        call = new OpenCall<>(leader, responses);
        call.stream.disableAutoRequest();
        call.stream.setOnReadyHandler(this::onReady);
    }

    abstract int bytes(Q request);

    /** Takes a request that came too late to be handled. */
    void drop(Q request) {}

    /** Starts on a request. The result completes when it has been answered; a failure ends the stream. */
    abstract CompletableFuture<?> handle(Q request);

    /** Whether to read now, as far as responses that the client has not taken are concerned. */
    boolean isClientReading() {
        return call.stream.isReady();
    }

    void onReady() {
        readIfAble();
    }

    @Override
    public final void onNext(Q request) {
        if (call.isEnded()) {
            drop(request);
            return;
        }
        int bytes = bytes(request);
        budget.take(bytes);
        synchronized (this) {
            reading = false;
            unanswered++;
        }
        CompletableFuture<?> answered;
        try {
            answered = handle(request);
        } catch (RuntimeException e) {
            answered = CompletableFuture.failedFuture(e);
        }
        var unused = answered.whenComplete((result, error) -> {
            if (error != null) {
                call.answer(null, error);
            }
            synchronized (this) {
                unanswered--;
            }
            budget.give(bytes);
            readIfAble();
        });
        readIfAble();
    }

    @Override
    public void onCompleted() {
        drain();
    }

    @Override
    public void onError(Throwable cancelled) {}

    /** Completes the stream once every request is answered. */
    final void drain() {
        synchronized (this) {
            draining = true;
        }
        readIfAble();
    }

    private void readIfAble() {
        boolean done;
        boolean read;
        synchronized (this) {
            done = draining && unanswered == 0;
            read = !draining
                    && !reading
                    && !call.isEnded()
                    && unanswered < Limits.REQUESTS_IN_FLIGHT
                    && isClientReading()
                    && budget.hasRoomOr(resume);
            reading |= read;
        }
        // On a network thread, asking for a request can deliver it at once, so no lock may be held.
        if (done) {
            call.complete();
        } else if (read) {
            call.stream.request(1);
        }
    }
}
