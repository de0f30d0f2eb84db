package dev.furrow.gateway.plain;

import dev.furrow.api.ApiException;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Lease;
import dev.furrow.gateway.upstream.Pulls;
import dev.furrow.gateway.upstream.Times;
import dev.furrow.gateway.upstream.Upstream;
import dev.furrow.rpc.Statuses;
import dev.furrow.security.Right;
import dev.furrow.security.Security;
import dev.furrow.security.User;
import dev.furrow.v1.AckRequest;
import dev.furrow.v1.AckResponse;
import dev.furrow.v1.AtomicWriteRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.ExtendRequest;
import dev.furrow.v1.ExtendResponse;
import dev.furrow.v1.FailRequest;
import dev.furrow.v1.FailResponse;
import dev.furrow.v1.ListUndecidedRequest;
import dev.furrow.v1.ListUndecidedResponse;
import dev.furrow.v1.MessagingGrpc;
import dev.furrow.v1.ReceiveRequest;
import dev.furrow.v1.ReceiveResponse;
import dev.furrow.v1.RejectRequest;
import dev.furrow.v1.RejectResponse;
import dev.furrow.v1.ReleaseRequest;
import dev.furrow.v1.ReleaseResponse;
import dev.furrow.v1.ResolveHandleRequest;
import dev.furrow.v1.ResolveHandleResponse;
import dev.furrow.v1.SendRequest;
import dev.furrow.v1.SendResponse;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Serves {@code furrow.v1.Messaging} through an SDK connection. gRPC calls it on network threads, so each call is started
 * on one of a few threads of its own, and then waits as a future.
 */
public final class MessagingService implements BindableService, AutoCloseable {
    private static final int THREADS = 4;
    /** What the requests that are not yet answered may take together. */
    private static final int OPEN_BYTES = 128 << 20;
    /** Charged for each call, so that small ones are bounded too. */
    private static final int CALL_BYTES = 4 << 10;

    // A full buffer holds up sends, and must not hold up the receives and acks that empty the queues.
    private final ExecutorService sending = Upstream.pool("messaging-send", THREADS);
    private final ExecutorService consuming = Upstream.pool("messaging-consume", THREADS);
    private final Semaphore room = new Semaphore(OPEN_BYTES);
    private final Upstream upstream;
    private final Security security;
    private final Pulls pulls;

    public MessagingService(Upstream upstream, Security security) {
        this.security = security;
        this.upstream = upstream;
        pulls = new Pulls(upstream, consuming);
    }

    @Override
    public ServerServiceDefinition bindService() {
        return MessagingGrpc.bindService(new MessagingGrpc.AsyncService() {
            @Override
            public void send(SendRequest request, StreamObserver<SendResponse> caller) {
                serve(
                        sending,
                        request,
                        caller,
                        cancelled -> Sends.send(upstream.furrow().producer(), request));
            }

            @Override
            public void receive(ReceiveRequest request, StreamObserver<ReceiveResponse> caller) {
                serve(consuming, request, caller, cancelled -> Receives.receive(pulls, request, cancelled));
            }

            @Override
            public void ack(AckRequest request, StreamObserver<AckResponse> caller) {
                settle(request, request.getReceiptsList(), caller, AckResponse.getDefaultInstance(), Lease::ack);
            }

            @Override
            public void fail(FailRequest request, StreamObserver<FailResponse> caller) {
                settle(
                        request,
                        request.getReceiptsList(),
                        caller,
                        FailResponse.getDefaultInstance(),
                        lease -> request.hasDelay()
                                ? lease.fail(request.getError(), Times.duration(request.getDelay()))
                                : lease.fail(request.getError()));
            }

            @Override
            public void reject(RejectRequest request, StreamObserver<RejectResponse> caller) {
                settle(
                        request,
                        request.getReceiptsList(),
                        caller,
                        RejectResponse.getDefaultInstance(),
                        lease -> lease.reject(request.getReason()));
            }

            @Override
            public void extend(ExtendRequest request, StreamObserver<ExtendResponse> caller) {
                settle(
                        request,
                        request.getReceiptsList(),
                        caller,
                        ExtendResponse.getDefaultInstance(),
                        lease -> lease.extend(Times.duration(request.getLease())));
            }

            @Override
            public void release(ReleaseRequest request, StreamObserver<ReleaseResponse> caller) {
                settle(
                        request,
                        request.getReceiptsList(),
                        caller,
                        ReleaseResponse.getDefaultInstance(),
                        Lease::release);
            }

            @Override
            public void write(AtomicWriteRequest request, StreamObserver<SendResponse> caller) {
                serve(
                        sending,
                        request,
                        caller,
                        cancelled -> Sends.write(upstream.furrow().atomic(), request));
            }

            @Override
            public void resolve(ResolveHandleRequest request, StreamObserver<ResolveHandleResponse> caller) {
                serve(consuming, request, caller, cancelled -> Decisions.resolve(upstream.furrow(), request));
            }

            @Override
            public void listUndecided(ListUndecidedRequest request, StreamObserver<ListUndecidedResponse> caller) {
                serve(
                        sending,
                        request,
                        caller,
                        cancelled -> CompletableFuture.completedFuture(Decisions.list(upstream.furrow(), request)));
            }
        });
    }

    private <R> void settle(
            com.google.protobuf.Message request,
            List<String> receipts,
            StreamObserver<R> caller,
            R response,
            Function<Lease, CompletableFuture<Void>> how) {
        serve(
                consuming,
                request,
                caller,
                cancelled -> how.apply(upstream.furrow().receipts(receipts)).thenApply(committed -> response));
    }

    /** {@code work} is given a future that completes if the caller goes away before it has the answer. */
    @SuppressWarnings("FutureReturnValueIgnored") // The last stage reports every outcome to the caller.
    private <R> void serve(
            Executor executor,
            com.google.protobuf.Message request,
            StreamObserver<R> caller,
            Function<CompletableFuture<Void>, CompletableFuture<R>> work) {
        CompletableFuture<Void> cancelled = new CompletableFuture<>();
        ((ServerCallStreamObserver<R>) caller).setOnCancelHandler(() -> cancelled.complete(null));
        int bytes = CALL_BYTES + request.getSerializedSize();
        if (!room.tryAcquire(bytes)) {
            fail(
                    caller,
                    new FurrowException(ErrorCode.OVERLOADED, "this broker has too many open calls: try again soon"));
            return;
        }
        User user = security.caller();
        Supplier<CompletableFuture<R>> start = () -> cancelled.isDone()
                ? CompletableFuture.failedFuture(new CancellationException())
                : work.apply(cancelled);
        CompletableFuture.completedFuture(request)
                .thenComposeAsync(
                        asked -> {
                            CompletableFuture<?> allowed = Needs.check(user, asked, upstream);
                            // Going on at once spares the call a second wait for a thread.
                            return allowed.isDone()
                                    ? allowed.thenCompose(done -> start.get())
                                    : allowed.thenComposeAsync(done -> start.get(), executor);
                        },
                        executor)
                .whenComplete((response, thrown) -> {
                    room.release(bytes);
                    if (thrown == null) {
                        caller.onNext(response);
                        caller.onCompleted();
                    } else {
                        FurrowException failure = upstream.explain(thrown);
                        fail(caller, user.may(Right.MONITOR) ? failure : Upstream.withoutOtherNames(failure));
                    }
                });
    }

    private static void fail(StreamObserver<?> caller, FurrowException failure) {
        caller.onError(Statuses.toStatus(new ApiException(failure.code(), failure.getMessage())));
    }

    @Override
    public void close() {
        sending.shutdown();
        consuming.shutdown();
    }
}
