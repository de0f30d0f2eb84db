package dev.furrow.broker.raft;

import dev.furrow.api.ApiException;
import dev.furrow.broker.v1.HelloRequest;
import dev.furrow.broker.v1.HelloResponse;
import dev.furrow.broker.v1.PeerGrpc;
import dev.furrow.rpc.Statuses;
import dev.furrow.v1.ErrorCode;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Answers the other brokers of the shard. A call may block, so it leaves the network thread. */
final class PeerService extends PeerGrpc.PeerImplBase {
    /** What the service asks of the replication around it. */
    interface Host {
        HelloResponse greet(HelloRequest request);
    }

    private final Host host;
    private final Executor executor;

    PeerService(Host host, Executor executor) {
        this.host = host;
        this.executor = executor;
    }

    @Override
    public void hello(HelloRequest request, StreamObserver<HelloResponse> response) {
        answer(response, () -> host.greet(request));
    }

    private <T> void answer(StreamObserver<T> response, Callable<T> work) {
        try {
            executor.execute(() -> {
                try {
                    response.onNext(work.call());
                    response.onCompleted();
                } catch (Exception e) {
                    response.onError(Statuses.toStatus(e));
                }
            });
        } catch (RejectedExecutionException e) {
            response.onError(Statuses.toStatus(new ApiException(ErrorCode.OVERLOADED, "too many calls from peers")));
        }
    }
}
