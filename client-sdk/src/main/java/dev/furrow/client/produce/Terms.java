package dev.furrow.client.produce;

import com.google.common.base.Utf8;
import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.client.Message;
import dev.furrow.client.cluster.Checks;
import dev.furrow.v1.QueueBatch;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What makes a message travel in a batch of its own: it is held, or has an idempotency key. */
record Terms(QueueBatch.HoldCase hold, long millis, String idempotencyKey) {
    /** The broker's clock decides what is too far ahead. This only refuses what no skew explains. */
    private static final Duration AHEAD_MAX = Limits.DELAY_MAX.plusDays(1);

    private static final long ROUND_UP_NANOS = 999_999;

    /** Checks them. Null for a plain message. */
    static @Nullable Terms of(Message message, boolean transaction) {
        Duration delay = message.delay();
        Instant at = message.deliverAt();
        if (delay == null && at == null && message.idempotencyKey() == null && !transaction) {
            return null;
        }
        String key = checked(message.idempotencyKey());
        if (transaction) {
            Checks.require(delay == null && at == null, "a transaction cannot be delayed");
            return new Terms(QueueBatch.HoldCase.TRANSACTION, 0, key);
        }
        if (delay != null) {
            Checks.within("a delay", delay, Duration.ZERO, Limits.DELAY_MAX);
            return new Terms(
                    QueueBatch.HoldCase.DELAY_MILLIS,
                    delay.plusNanos(ROUND_UP_NANOS).toMillis(),
                    key);
        }
        if (at != null) {
            Checks.require(at.isBefore(Instant.now().plus(AHEAD_MAX)), "a delivery time must be at most 366d ahead");
            long millis =
                    at.isAfter(Instant.EPOCH) ? at.plusNanos(ROUND_UP_NANOS).toEpochMilli() : 1;
            return new Terms(QueueBatch.HoldCase.DELIVER_AT_MILLIS, millis, key);
        }
        return new Terms(QueueBatch.HoldCase.HOLD_NOT_SET, 0, key);
    }

    private static String checked(@Nullable String key) {
        if (key == null) {
            return "";
        }
        Checks.require(!key.isEmpty(), "an idempotency key cannot be empty");
        try {
            Limits.checkBytes("the idempotency key", Utf8.encodedLength(key), Limits.IDEMPOTENCY_KEY_BYTES);
        } catch (IllegalArgumentException e) { // Two such keys could become the same on the wire.
            throw ApiException.invalid("an idempotency key must be valid Unicode");
        }
        return key;
    }

    QueueBatch.Builder addTo(QueueBatch.Builder batch) {
        batch.setIdempotencyKey(idempotencyKey);
        return switch (hold) {
            case DELAY_MILLIS -> batch.setDelayMillis(millis);
            case DELIVER_AT_MILLIS -> batch.setDeliverAtMillis(millis);
            case TRANSACTION -> batch.setTransaction(true);
            case HOLD_NOT_SET -> batch;
        };
    }
}
