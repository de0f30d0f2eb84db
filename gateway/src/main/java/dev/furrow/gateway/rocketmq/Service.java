package dev.furrow.gateway.rocketmq;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Message;
import dev.furrow.api.ApiException;
import dev.furrow.gateway.rocketmq.port.Call;
import dev.furrow.gateway.rocketmq.v2.AckMessageResponse;
import dev.furrow.gateway.rocketmq.v2.EndTransactionResponse;
import dev.furrow.gateway.rocketmq.v2.ForwardMessageToDeadLetterQueueResponse;
import dev.furrow.gateway.rocketmq.v2.HeartbeatResponse;
import dev.furrow.gateway.rocketmq.v2.MessagingServiceGrpc;
import dev.furrow.gateway.rocketmq.v2.NotifyClientTerminationResponse;
import dev.furrow.gateway.rocketmq.v2.QueryAssignmentResponse;
import dev.furrow.gateway.rocketmq.v2.QueryRouteResponse;
import dev.furrow.gateway.rocketmq.v2.RecallMessageResponse;
import dev.furrow.gateway.rocketmq.v2.SendMessageResponse;
import dev.furrow.gateway.rocketmq.v2.Status;
import dev.furrow.gateway.rocketmq.v2.SyncLiteSubscriptionResponse;
import dev.furrow.gateway.upstream.Groups;
import dev.furrow.gateway.upstream.Pulls;
import dev.furrow.gateway.upstream.Upstream;
import io.grpc.MethodDescriptor;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Binds each method of {@code MessagingService} to its work, which never blocks once the gateway is connected. The rest stay UNIMPLEMENTED. */
final class Service implements AutoCloseable {
    private static final HeartbeatResponse ALIVE =
            HeartbeatResponse.newBuilder().setStatus(Refusal.OK).build();

    private static final int QUOTA_BYTES = 2 * Connection.SHARE_BYTES;
    private static final int THREADS = 8;

    private final Upstream upstream;
    /** For what may block. */
    private final ExecutorService pool = Upstream.pool("rocketmq", THREADS);

    private final Quota sendQuota = new Quota(QUOTA_BYTES, null);
    private final Quota otherQuota = new Quota(QUOTA_BYTES, null);
    private final Map<String, Method> byPath = new HashMap<>();
    private final ScheduledExecutorService ticker =
            Executors.newSingleThreadScheduledExecutor(new ThreadFactoryBuilder()
                    .setNameFormat("rocketmq-ticker")
                    .setDaemon(true)
                    .build());

    /** @param refuse answers a call before its request is read */
    private record Method(Starter starter, BiConsumer<Call, Refusal> refuse) {}

    private interface Starter {
        Call.Listener start(Call call, Caller caller, Connection connection);
    }

    /** What a method's work needs. */
    private enum Kind {
        LOCAL,
        /** It uses the SDK. */
        UPSTREAM,
        /** That too, and it counts against the quota for sends. */
        SEND
    }

    Service(Upstream upstream, Clock clock, LongSupplier nanos) {
        this.upstream = upstream;
        Clients clients = new Clients(upstream, nanos);
        Groups groups = new Groups(upstream, pool);
        Pulls pulls = new Pulls(upstream, pool);
        Filters filters = new Filters(pulls);
        CheckBacks checkBacks = new CheckBacks(upstream, clients, pool, clock);
        bindRoutes(new Routes(upstream, groups));
        bindClients(clients, new Handshake(groups, filters));
        bindSends(new Sends(upstream, clients, clock, QUOTA_BYTES));
        bindSettlements(new Settlements(upstream, groups, clients));
        Receives receives = new Receives(upstream, new Stocks(pulls, ticker, nanos), filters, clients, clock, nanos);
        bind(MessagingServiceGrpc.getReceiveMessageMethod(), Kind.UPSTREAM, receives::receive, Receives::status);
        var unused = ticker.scheduleWithFixedDelay(() -> tick(clients, checkBacks), 1, 1, TimeUnit.SECONDS);
    }

    /** The handler of a new connection. */
    Call.Handler connect(Signatures signatures) {
        Connection connection = new Connection(sendQuota, otherQuota, upstream, pool);
        return (call, headers) -> {
            Method method = byPath.get(String.valueOf(headers.path()));
            if (method == null) {
                return null;
            }
            try {
                return method.starter.start(call, Caller.of(signatures.signer(headers), headers), connection);
            } catch (ApiException e) {
                method.refuse.accept(call, Refusal.of(e));
                return null;
            }
        };
    }

    private void bindRoutes(Routes routes) {
        unary(
                MessagingServiceGrpc.getQueryRouteMethod(),
                Kind.UPSTREAM,
                routes::route,
                status -> QueryRouteResponse.newBuilder().setStatus(status).build());
        unary(
                MessagingServiceGrpc.getQueryAssignmentMethod(),
                Kind.UPSTREAM,
                routes::assignment,
                status -> QueryAssignmentResponse.newBuilder().setStatus(status).build());
    }

    private void bindClients(Clients clients, Handshake handshake) {
        byPath.put(
                path(MessagingServiceGrpc.getTelemetryMethod()),
                new Method(
                        (call, caller, connection) -> new Telemetry(call, caller, connection, clients, handshake),
                        (call, refusal) -> call.finish(List.of(), Telemetry.status(refusal))));
        unary(
                MessagingServiceGrpc.getHeartbeatMethod(),
                Kind.LOCAL,
                (caller, request) -> {
                    clients.hear(caller);
                    return completedFuture(ALIVE);
                },
                status -> HeartbeatResponse.newBuilder().setStatus(status).build());
        Function<Status, NotifyClientTerminationResponse> noted = status ->
                NotifyClientTerminationResponse.newBuilder().setStatus(status).build();
        unary(
                MessagingServiceGrpc.getNotifyClientTerminationMethod(),
                Kind.LOCAL,
                (caller, request) -> {
                    clients.hear(caller).leave();
                    return completedFuture(noted.apply(Refusal.OK));
                },
                noted);
        unary(
                MessagingServiceGrpc.getSyncLiteSubscriptionMethod(),
                Kind.LOCAL,
                (caller, request) -> failedFuture(Refusal.unsupported("lite topics")),
                status -> SyncLiteSubscriptionResponse.newBuilder()
                        .setStatus(status)
                        .build());
    }

    private void bindSends(Sends sends) {
        unary(
                MessagingServiceGrpc.getSendMessageMethod(),
                Kind.SEND,
                sends::send,
                status -> SendMessageResponse.newBuilder().setStatus(status).build());
        unary(
                MessagingServiceGrpc.getEndTransactionMethod(),
                Kind.UPSTREAM,
                sends::end,
                status -> EndTransactionResponse.newBuilder().setStatus(status).build());
        unary(
                MessagingServiceGrpc.getRecallMessageMethod(),
                Kind.UPSTREAM,
                sends::recall,
                status -> RecallMessageResponse.newBuilder().setStatus(status).build());
    }

    private void bindSettlements(Settlements settlements) {
        unary(
                MessagingServiceGrpc.getAckMessageMethod(),
                Kind.UPSTREAM,
                settlements::ack,
                status -> AckMessageResponse.newBuilder().setStatus(status).build());
        unary(MessagingServiceGrpc.getChangeInvisibleDurationMethod(), Kind.UPSTREAM, settlements::change, null);
        unary(
                MessagingServiceGrpc.getForwardMessageToDeadLetterQueueMethod(),
                Kind.UPSTREAM,
                settlements::forward,
                status -> ForwardMessageToDeadLetterQueueResponse.newBuilder()
                        .setStatus(status)
                        .build());
    }

    private <Q extends Message, R extends Message> void unary(
            MethodDescriptor<Q, R> method,
            Kind kind,
            BiFunction<Caller, Q, CompletableFuture<R>> work,
            @Nullable Function<Status, R> refusal) {
        bind(method, kind, (caller, request) -> work.apply(caller, request).thenApply(List::of), refusal);
    }

    private <Q extends Message, R extends Message> void bind(
            MethodDescriptor<Q, R> method,
            Kind kind,
            BiFunction<Caller, Q, CompletableFuture<List<R>>> work,
            @Nullable Function<Status, R> refusal) {
        Q prototype = requireNonNull(
                ((MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller()).getMessagePrototype());
        Exchange.Operation<Q, R> operation = new Exchange.Operation<>(prototype, work, refusal);
        byPath.put(
                path(method),
                new Method(
                        (call, caller, connection) -> new Exchange<>(
                                call,
                                caller,
                                operation,
                                kind == Kind.SEND ? connection.sends : connection.others,
                                kind == Kind.LOCAL ? Runnable::run : connection::run),
                        operation::refuse));
    }

    private static String path(MethodDescriptor<?, ?> method) {
        return "/" + method.getFullMethodName();
    }

    /** The error boundary of the ticker, which a fault would otherwise end. */
    private static void tick(Clients clients, CheckBacks checkBacks) {
        try {
            clients.tick();
            checkBacks.tick();
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(RocketMqGateway.class).error("A fault in the RocketMQ gateway", e);
        }
    }

    @Override
    public void close() {
        // Its last tasks give back the stocks.
        ticker.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(ticker);
        pool.shutdown();
    }
}
