package dev.furrow.client;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Settings for a topic. What is left out takes its default in a new topic, and stays as it is in an update. */
public record TopicSettings(
        @Nullable Integer queues,
        @Nullable Duration idempotencyWindow,
        @Nullable Duration retention,
        @Nullable Long retentionBytes) {
    /** With everything left out. */
    public static TopicSettings of() {
        return new TopicSettings(null, null, null, null);
    }

    /** One on each shard by default. Fixed at creation. */
    public TopicSettings queues(int queues) {
        return new TopicSettings(queues, idempotencyWindow, retention, retentionBytes);
    }

    /** How long an idempotency key is remembered: from a second to 30 days, an hour by default. Fixed at creation. */
    public TopicSettings idempotencyWindow(Duration idempotencyWindow) {
        return new TopicSettings(queues, idempotencyWindow, retention, retentionBytes);
    }

    /** How long a message is kept at least: 7 days by default. It also stays until every group has acked it. */
    public TopicSettings retention(Duration retention) {
        return new TopicSettings(queues, idempotencyWindow, retention, retentionBytes);
    }

    /** Drops the oldest messages, <em>acked or not</em>, while the topic is larger. 0, the default, sets no limit. */
    public TopicSettings retentionBytes(long retentionBytes) {
        return new TopicSettings(queues, idempotencyWindow, retention, retentionBytes);
    }
}
