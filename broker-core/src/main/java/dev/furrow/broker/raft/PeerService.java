package dev.furrow.broker.raft;

import com.google.protobuf.ByteString;
import dev.furrow.api.ApiException;
import dev.furrow.broker.v1.FetchRequest;
import dev.furrow.broker.v1.FetchResponse;
import dev.furrow.broker.v1.HelloRequest;
import dev.furrow.broker.v1.HelloResponse;
import dev.furrow.broker.v1.PeerGrpc;
import dev.furrow.rpc.Statuses;
import dev.furrow.store.DamageException;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Segment;
import dev.furrow.v1.ErrorCode;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Answers the other brokers of the shard. Both calls may block, so they leave the network thread. */
final class PeerService extends PeerGrpc.PeerImplBase {
    private static final int FETCH_BYTES = 4 << 20;

    /** What the service asks of the replication around it. */
    interface Host {
        HelloResponse greet(HelloRequest request);

        Point applied();

        long configurationIndex();

        void onFault(Throwable fault);
    }

    private final CommitLog log;
    private final Host host;
    private final Executor executor;

    PeerService(CommitLog log, Host host, Executor executor) {
        this.log = log;
        this.host = host;
        this.executor = executor;
    }

    @Override
    public void hello(HelloRequest request, StreamObserver<HelloResponse> response) {
        answer(response, () -> host.greet(request));
    }

    @Override
    public void fetch(FetchRequest request, StreamObserver<FetchResponse> response) {
        answer(response, () -> entriesAfter(Point.decode(request.getAfter())));
    }

    private FetchResponse entriesAfter(EntryRef after) throws IOException {
        Point point = host.applied();
        if (after.end() > point.entry().end() || !log.holds(after)) {
            throw ApiException.invalid("this broker has not committed " + after);
        }
        FetchResponse.Builder response =
                FetchResponse.newBuilder().setApplied(point.toProto()).setConfigurationIndex(host.configurationIndex());
        EntryRef last = after;
        while (!last.equals(point.entry())) {
            try (Segment segment = log.pin(last.end())) {
                ByteBuffer entry = log.entryAfter(last, segment);
                if (!last.equals(after) && Entry.ref(entry).end() - after.end() > FETCH_BYTES) {
                    break;
                }
                last = Entry.ref(entry);
                response.addEntries(ByteString.copyFrom(entry));
            } catch (DamageException e) {
                host.onFault(e);
                throw e;
            }
        }
        return response.build();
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
