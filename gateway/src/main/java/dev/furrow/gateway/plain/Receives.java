package dev.furrow.gateway.plain;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.RemovalNotification;
import com.google.common.util.concurrent.UncheckedExecutionException;
import com.google.protobuf.CodedOutputStream;
import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.FurrowException;
import dev.furrow.client.PullConsumer;
import dev.furrow.v1.Filter;
import dev.furrow.v1.IncomingMessage;
import dev.furrow.v1.ReceiveRequest;
import dev.furrow.v1.ReceiveResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Translates {@code Receive}, with one pull consumer for each group, topic and filter in recent use. */
final class Receives {
    private static final int CONSUMERS_MAX = 10_000;
    private static final Duration LEASE = Duration.ofSeconds(30);

    private final Supplier<Furrow> furrow;
    private final Executor executor;
    private final Cache<Source, PullConsumer> consumers;

    private record Source(String group, String topic, Filter filter) {}

    /** {@code executor} runs what may block. */
    Receives(Supplier<Furrow> furrow, Executor executor) {
        this.furrow = furrow;
        this.executor = executor;
        consumers = CacheBuilder.newBuilder()
                .maximumSize(CONSUMERS_MAX)
                .removalListener((RemovalNotification<Source, PullConsumer> removed) ->
                        executor.execute(requireNonNull(removed.getValue())::close))
                .build();
    }

    /** May block. Once {@code cancelled} completes, the messages go back to the group. */
    CompletableFuture<ReceiveResponse> receive(ReceiveRequest request, CompletableFuture<Void> cancelled) {
        // The second try is for a consumer whose topic or group has been deleted, and perhaps created again.
        return attempt(request, cancelled)
                .exceptionallyCompose(thrown -> isStale(thrown)
                        ? CompletableFuture.completedFuture(request)
                                .thenComposeAsync(again -> attempt(again, cancelled), executor)
                        : CompletableFuture.failedFuture(thrown));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A release that fails only leaves its lease to run out.
    private CompletableFuture<ReceiveResponse> attempt(ReceiveRequest request, CompletableFuture<Void> cancelled) {
        Duration wait = Wire.duration(request.getWait());
        if (wait.isNegative() || wait.compareTo(Limits.WAIT_MAX) > 0) {
            throw ApiException.invalid("a wait must be from 0s to 60s");
        }
        Duration lease = request.hasLease() ? Wire.duration(request.getLease()) : LEASE;
        Limits.checkLease(lease);
        int max = (int) Math.max(1, Math.min(Wire.MESSAGES_MAX, Integer.toUnsignedLong(request.getMaxMessages())));
        Source source = new Source(request.getGroup(), request.getTopic(), request.getFilter());
        PullConsumer consumer = consumer(source);
        CompletableFuture<List<Delivery>> received = consumer.receiveAsync(max, wait, lease);
        cancelled.thenRun(() -> received.cancel(false));
        return received.whenComplete((deliveries, thrown) -> {
                    if (thrown != null && isStale(thrown)) {
                        consumers.asMap().remove(source, consumer);
                    }
                })
                .thenApply(deliveries -> {
                    ReceiveResponse response = response(deliveries);
                    int sent = response.getMessagesCount();
                    deliveries.subList(sent, deliveries.size()).forEach(Delivery::release);
                    cancelled.thenRun(() -> deliveries.subList(0, sent).forEach(Delivery::release));
                    return response;
                });
    }

    private PullConsumer consumer(Source source) {
        try {
            return consumers.get(
                    source,
                    () -> furrow.get()
                            .consumer(source.group())
                            .topic(source.topic())
                            .tags(source.filter().getTagsList())
                            .where(source.filter().getSql())
                            .pull());
        } catch (ExecutionException | UncheckedExecutionException e) {
            throw FurrowException.of(requireNonNull(e.getCause()));
        }
    }

    private static boolean isStale(Throwable thrown) {
        return switch (FurrowException.of(thrown).code()) {
            case UNKNOWN_TOPIC, UNKNOWN_GROUP, WRONG_CLUSTER -> true;
            default -> false;
        };
    }

    /** As many of {@code deliveries} as fit, and at least one. */
    private static ReceiveResponse response(List<Delivery> deliveries) {
        ReceiveResponse.Builder response = ReceiveResponse.newBuilder();
        long bytes = 0;
        for (Delivery delivery : deliveries) {
            IncomingMessage message = incoming(delivery);
            bytes += CodedOutputStream.computeMessageSize(ReceiveResponse.MESSAGES_FIELD_NUMBER, message);
            if (bytes > Wire.RESPONSE_BYTES && response.getMessagesCount() > 0) {
                break;
            }
            response.addMessages(message);
        }
        return response.build();
    }

    private static IncomingMessage incoming(Delivery delivery) {
        return Wire.incoming(delivery)
                .setOffset(delivery.offset())
                .setAttempt(delivery.attempt())
                .setReceipt(delivery.receipt())
                .setInTurn(delivery.inTurn())
                .build();
    }
}
