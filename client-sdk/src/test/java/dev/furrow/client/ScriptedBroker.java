package dev.furrow.client;

import static org.awaitility.Awaitility.await;

import com.google.protobuf.Empty;
import dev.furrow.api.ApiException;
import dev.furrow.api.Catalog;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Guard;
import dev.furrow.rpc.RouteFeed;
import dev.furrow.rpc.Statuses;
import dev.furrow.rpc.Transport;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.BrokerStatus;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.ConsumeRequest;
import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.Definition;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Group;
import dev.furrow.v1.ProduceRequest;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.PullRequest;
import dev.furrow.v1.PullResponse;
import dev.furrow.v1.Role;
import dev.furrow.v1.SettleRequest;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Topic;
import dev.furrow.v1.WriteRequest;
import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * A gRPC server with one topic, "orders", and one group, "billing", whose streams answer only as a test says. It brings
 * about at will what a real broker does by chance.
 */
final class ScriptedBroker implements AutoCloseable {
    static final int TOPIC_ID = 1;

    final List<Call<ProduceRequest, ProduceResponse>> produces = new CopyOnWriteArrayList<>();
    final List<Call<ConsumeRequest, ConsumeResponse>> consumes = new CopyOnWriteArrayList<>();
    final List<Settlement> settled = new CopyOnWriteArrayList<>();
    final List<Call<WriteRequest, ProduceResponse>> writes = new CopyOnWriteArrayList<>();
    final List<Call<PullRequest, PullResponse>> pulls = new CopyOnWriteArrayList<>();
    volatile BrokerRoute route;

    /** Set it to have every question for the status or the catalog refused, and {@code pullRefusal} for pulls. */
    volatile @Nullable ErrorCode adminRefusal;

    volatile @Nullable ErrorCode pullRefusal;

    private final Catalog catalog = new Catalog();
    private final RouteFeed feed = new RouteFeed(catalog);
    private final Server server;

    /** One stream, and what the client has sent on it. */
    static final class Call<Q, R> implements StreamObserver<Q> {
        final List<Q> requests = new CopyOnWriteArrayList<>();
        final StreamObserver<R> client;
        volatile boolean halfClosed;

        Call(StreamObserver<R> client) {
            this.client = client;
        }

        static <Q, R> Call<Q, R> unary(Q request, StreamObserver<R> client) {
            Call<Q, R> call = new Call<>(client);
            call.onNext(request);
            return call;
        }

        void answer(R response) {
            client.onNext(response);
            client.onCompleted();
        }

        Q request(int index) {
            return nth(requests, index);
        }

        void end(ErrorCode code) {
            client.onError(Statuses.toStatus(new ApiException(code, "as scripted")));
        }

        @Override
        public void onNext(Q request) {
            requests.add(request);
        }

        @Override
        public void onError(Throwable thrown) {}

        @Override
        public void onCompleted() {
            halfClosed = true;
        }
    }

    ScriptedBroker(String name) {
        try {
            server = Transport.serve(
                    new Address("127.0.0.1", 0),
                    Guard.none(),
                    List.of(feed.bindService(), admin().bindService(), broker().bindService()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        route = BrokerRoute.newBuilder()
                .setName(name)
                .setShard(1)
                .addAddresses(address())
                .setRole(Role.ROLE_LEADER)
                .setTerm(1)
                .build();
        foundCluster(7);
    }

    static <T> T nth(List<T> growing, int index) {
        await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(5)).until(() -> growing.size() > index);
        return growing.get(index);
    }

    String address() {
        return "127.0.0.1:" + server.getPort();
    }

    void foundCluster(long id) {
        catalog.clear();
        catalog.apply(CatalogChanges.newBuilder()
                .setClusterId(id)
                .addDefinitions(Definition.newBuilder()
                        .setVersion(1)
                        .setTopic(Topic.newBuilder()
                                .setId(TOPIC_ID)
                                .setName("orders")
                                .setQueues(1)
                                .addShards(1)))
                .addDefinitions(Definition.newBuilder()
                        .setVersion(2)
                        .setGroup(Group.newBuilder().setId(2).setName("billing")))
                .build());
        publish(route);
    }

    void publish(BrokerRoute... routes) {
        feed.publish(List.of(routes));
    }

    private AdminGrpc.AdminImplBase admin() {
        return new AdminGrpc.AdminImplBase() {
            @Override
            public void getStatus(Empty request, StreamObserver<BrokerStatus> client) {
                answerUnlessRefused(
                        Call.unary(request, client),
                        BrokerStatus.newBuilder().setRoute(route).build());
            }

            @Override
            public void getCatalog(CatalogStamp known, StreamObserver<CatalogChanges> client) {
                answerUnlessRefused(Call.unary(known, client), catalog.changesSince(known));
            }
        };
    }

    private <R> void answerUnlessRefused(Call<?, R> call, R response) {
        ErrorCode refusal = adminRefusal;
        if (refusal == null) {
            call.answer(response);
        } else {
            call.end(refusal);
        }
    }

    private BrokerGrpc.BrokerImplBase broker() {
        return new BrokerGrpc.BrokerImplBase() {
            @Override
            public StreamObserver<ProduceRequest> produce(StreamObserver<ProduceResponse> client) {
                Call<ProduceRequest, ProduceResponse> call = new Call<>(client);
                produces.add(call);
                return call;
            }

            @Override
            public StreamObserver<ConsumeRequest> consume(StreamObserver<ConsumeResponse> client) {
                Call<ConsumeRequest, ConsumeResponse> call = new Call<>(client);
                consumes.add(call);
                return call;
            }

            @Override
            public void write(WriteRequest request, StreamObserver<ProduceResponse> client) {
                writes.add(Call.unary(request, client));
            }

            @Override
            public void pull(PullRequest request, StreamObserver<PullResponse> client) {
                Call<PullRequest, PullResponse> call = Call.unary(request, client);
                pulls.add(call);
                ErrorCode refusal = pullRefusal;
                if (refusal != null) {
                    call.end(refusal);
                }
            }

            @Override
            public void settle(SettleRequest request, StreamObserver<SettleResponse> client) {
                settled.addAll(request.getSettlementsList());
                client.onNext(SettleResponse.getDefaultInstance());
                client.onCompleted();
            }
        };
    }

    @Override
    public void close() {
        Transport.stop(server.shutdownNow());
    }
}
