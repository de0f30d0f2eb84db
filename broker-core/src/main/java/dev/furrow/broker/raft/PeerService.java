package dev.furrow.broker.raft;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.BytesValue;
import dev.furrow.api.ApiException;
import dev.furrow.broker.v1.HelloRequest;
import dev.furrow.broker.v1.PeerGrpc;
import dev.furrow.broker.v1.Presence;
import dev.furrow.rpc.Statuses;
import dev.furrow.v1.ErrorCode;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.jspecify.annotations.Nullable;

/** Answers the other brokers of the shard. A call may block, so it leaves the network thread. */
final class PeerService extends PeerGrpc.PeerImplBase implements AutoCloseable {
    private static final int THREADS = 4;

    private final Function<HelloRequest, Presence> greeter;
    private final Supplier<@Nullable RaftNode> node;
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS,
            THREADS,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(64),
            new ThreadFactoryBuilder()
                    .setNameFormat("furrow-peer-%d")
                    .setDaemon(true)
                    .build());

    PeerService(Function<HelloRequest, Presence> greeter, Supplier<@Nullable RaftNode> node) {
        this.greeter = greeter;
        this.node = node;
    }

    @Override
    public void hello(HelloRequest request, StreamObserver<Presence> response) {
        answer(response, () -> greeter.apply(request));
    }

    @Override
    public void vote(BytesValue request, StreamObserver<BytesValue> response) {
        answer(
                response,
                () -> LaneRpc.wrap(running().onVote(RequestVoteRequestProto.parseFrom(LaneRpc.unwrap(request)))));
    }

    @Override
    public void stand(BytesValue request, StreamObserver<BytesValue> response) {
        answer(
                response,
                () -> LaneRpc.wrap(
                        running().onStand(StartLeaderElectionRequestProto.parseFrom(LaneRpc.unwrap(request)))));
    }

    /** Runs work that may wait for a peer or the disk. */
    <T> CompletableFuture<T> submit(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            threads.execute(() -> {
                try {
                    result.complete(work.call());
                } catch (Exception e) {
                    result.completeExceptionally(e);
                }
            });
        } catch (RejectedExecutionException e) {
            result.completeExceptionally(new ApiException(ErrorCode.OVERLOADED, "too many calls about the shard"));
        }
        return result;
    }

    private RaftNode running() throws IOException {
        RaftNode running = node.get();
        if (running == null) {
            throw new IOException("this broker takes no part in elections just now");
        }
        return running;
    }

    private <T> void answer(StreamObserver<T> response, Callable<T> work) {
        Statuses.answer(response, submit(work));
    }

    @Override
    public void close() {
        threads.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(threads);
    }
}
