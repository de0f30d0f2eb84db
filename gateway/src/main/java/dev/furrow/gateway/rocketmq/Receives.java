package dev.furrow.gateway.rocketmq;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import dev.furrow.api.Limits;
import dev.furrow.client.Delivery;
import dev.furrow.client.FurrowException;
import dev.furrow.gateway.rocketmq.v2.Code;
import dev.furrow.gateway.rocketmq.v2.Message;
import dev.furrow.gateway.rocketmq.v2.ReceiveMessageRequest;
import dev.furrow.gateway.rocketmq.v2.ReceiveMessageResponse;
import dev.furrow.gateway.rocketmq.v2.Resource;
import dev.furrow.gateway.rocketmq.v2.Status;
import dev.furrow.gateway.rocketmq.v2.SystemProperties;
import dev.furrow.gateway.upstream.Pulls;
import dev.furrow.gateway.upstream.Times;
import dev.furrow.gateway.upstream.Upstream;
import dev.furrow.security.Right;
import io.grpc.Deadline;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Translates {@code ReceiveMessage}. Never blocks once the gateway is connected. */
final class Receives {
    private static final int MESSAGES_MAX = 1024;
    private static final int ATTEMPT_ID_LENGTH = 256;

    /** An answer stops growing here. A shard bounds a pull by its stored size, which compression can make tiny. */
    private static final int ANSWER_BYTES = 8 << 20;

    private static final Duration WAIT = Duration.ofSeconds(20);

    /** A push consumer asks again at once, so an instant empty answer would make it spin. */
    private static final Duration PUSH_WAIT_MIN = Duration.ofSeconds(1);

    /** How long before the call's deadline the answer leaves at the latest. */
    private static final Duration RETURN_TRIP = Duration.ofMillis(250);

    private static final ReceiveMessageResponse FOUND = status(Refusal.OK);
    private static final ReceiveMessageResponse NOT_FOUND =
            status(new Refusal(Code.MESSAGE_NOT_FOUND, "no new message").status());

    private final Upstream upstream;
    private final Stocks stocks;
    private final Filters filters;
    private final Clients clients;
    private final Clock clock;
    private final LongSupplier nanos;

    Receives(Upstream upstream, Stocks stocks, Filters filters, Clients clients, Clock clock, LongSupplier nanos) {
        this.upstream = upstream;
        this.stocks = stocks;
        this.filters = filters;
        this.clients = clients;
        this.clock = clock;
        this.nanos = nanos;
    }

    static ReceiveMessageResponse status(Status status) {
        return ReceiveMessageResponse.newBuilder().setStatus(status).build();
    }

    CompletableFuture<List<ReceiveMessageResponse>> receive(Caller caller, ReceiveMessageRequest request) {
        Pulls.Source source = Filters.source(
                caller.group(request.getGroup()),
                caller.topic(request.getMessageQueue().getTopic(), Right.RECEIVE),
                request.getFilterExpression());
        Refusal.require(request.getBatchSize() > 0, Code.BAD_REQUEST, "a receive must ask for at least one message");
        Refusal.require(
                request.getAttemptId().length() <= ATTEMPT_ID_LENGTH, Code.BAD_REQUEST, "the attempt id is too long");
        Duration lease = lease(request);
        Duration left = timeLeft(caller);
        Duration wait = Comparators.min(wait(request, caller), left);
        Client client = clients.hear(caller);

        CompletableFuture<Void> stop = new CompletableFuture<>();
        var unused = caller.gone().thenRun(() -> stop.complete(null));
        CompletableFuture<List<Delivery>> received = releaseLostAnswer(client, request.getAttemptId())
                .thenCompose(released -> filters.adopt(source, client))
                .thenCompose(adopted ->
                        stocks.receive(source, Math.min(request.getBatchSize(), MESSAGES_MAX), wait, lease, stop));
        if (!received.isDone()) {
            // While a shard has no leader, the SDK would wait for longer than the client does.
            client.watch(received, stop.completeOnTimeout(null, left.toNanos(), TimeUnit.NANOSECONDS));
        }
        return received.handle((deliveries, thrown) -> {
            stop.complete(null);
            if (thrown != null) {
                FurrowException failure = upstream.explain(thrown);
                filters.failed(source, failure);
                boolean filtered = !source.tags().isEmpty() || !source.sql().isEmpty();
                throw Refusal.of(failure, filtered ? Code.ILLEGAL_FILTER_EXPRESSION : Code.BAD_REQUEST);
            }
            return deliveries.isEmpty() ? List.of(NOT_FOUND) : answer(caller, request, source, client, deliveries);
        });
    }

    private static Duration lease(ReceiveMessageRequest request) {
        Duration lease = request.getAutoRenew() ? Renewals.LEASE : Times.duration(request.getInvisibleDuration());
        Refusal.require(
                lease.compareTo(Limits.LEASE_MIN) >= 0 && lease.compareTo(Limits.LEASE_MAX) <= 0,
                Code.ILLEGAL_INVISIBLE_TIME,
                "the invisible duration must be from 100ms to 12h");
        return lease;
    }

    private static Duration wait(ReceiveMessageRequest request, Caller caller) {
        if (!request.hasLongPollingTimeout()) {
            return caller.deadline() == null ? WAIT : Limits.WAIT_MAX;
        }
        Duration wait = Times.duration(request.getLongPollingTimeout());
        Refusal.require(!wait.isNegative(), Code.ILLEGAL_POLLING_TIME, "the long-polling timeout cannot be negative");
        return Comparators.min(request.getAutoRenew() ? Comparators.max(wait, PUSH_WAIT_MIN) : wait, Limits.WAIT_MAX);
    }

    private static Duration timeLeft(Caller caller) {
        Deadline deadline = caller.deadline();
        if (deadline == null) {
            return Limits.WAIT_MAX.multipliedBy(2);
        }
        long leftNanos = Math.max(0, deadline.timeRemaining(TimeUnit.NANOSECONDS));
        return Duration.ofNanos(leftNanos - Math.min(RETURN_TRIP.toNanos(), leftNanos / 2));
    }

    /** A client repeats an attempt id only if it got no answer. Released messages come again as the same attempt. */
    private CompletableFuture<Void> releaseLostAnswer(Client client, String attemptId) {
        List<String> receipts = client.renewals.dropAnswerTo(attemptId);
        return receipts.isEmpty() ? completedFuture(null) : release(client, receipts);
    }

    private CompletableFuture<Void> release(Client client, List<String> receipts) {
        receipts.forEach(client.renewals::drop);
        // A release that fails only leaves its lease to run out.
        return upstream.furrow().receipts(receipts).release().exceptionally(thrown -> null);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for these releases.
    private List<ReceiveMessageResponse> answer(
            Caller caller,
            ReceiveMessageRequest request,
            Pulls.Source source,
            Client client,
            List<Delivery> deliveries) {
        Resource topic = request.getMessageQueue().getTopic();
        Namespace namespace = caller.namespace(topic);
        String scope = ReceiptHandle.scope(source.group(), source.topic());
        Instant now = clock.instant();
        long nowNanos = nanos.getAsLong();
        // Their pull may have been long on its way.
        Duration left = deliveries.get(0).leaseLeft();
        List<String> receipts = new ArrayList<>(deliveries.size());
        List<ReceiveMessageResponse> responses = new ArrayList<>(deliveries.size() + 2);
        responses.add(FOUND);
        for (int bytes = 0; bytes < ANSWER_BYTES && receipts.size() < deliveries.size(); ) {
            Delivery delivery = deliveries.get(receipts.size());
            ReceiptHandle handle =
                    new ReceiptHandle(delivery.receipt(), request.getAutoRenew() ? delivery.attempt() : 0);
            receipts.add(handle.receipt());
            SystemProperties.Builder system = SystemProperties.newBuilder()
                    .setReceiptHandle(handle.encode(scope))
                    .setDeliveryAttempt(delivery.attempt())
                    .setQueueOffset(delivery.offset());
            Message message = Incoming.translate(caller, delivery, topic, namespace, system);
            responses.add(
                    ReceiveMessageResponse.newBuilder().setMessage(message).build());
            bytes += message.getSerializedSize();
        }
        if (receipts.size() < deliveries.size()) {
            release(client, Lists.transform(deliveries.subList(receipts.size(), deliveries.size()), Delivery::receipt));
        }
        responses.add(ReceiveMessageResponse.newBuilder()
                .setDeliveryTimestamp(Times.timestamp(now))
                .build());
        long leasedNanos = nowNanos - lease(request).minus(left).toNanos();
        if (request.getAutoRenew() && !client.renewals.keep(receipts, request.getAttemptId(), leasedNanos)) {
            release(client, receipts);
            throw Refusal.overloaded("unacknowledged messages of push consumers");
        }
        caller.gone().thenRun(() -> release(client, receipts));
        return responses;
    }
}
