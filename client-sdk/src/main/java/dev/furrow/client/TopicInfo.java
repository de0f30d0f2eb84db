package dev.furrow.client;

import java.time.Duration;
import java.util.List;

/**
 * A topic's definition. Its queues are dealt to {@code shards} in turn.
 *
 * @param retentionBytes 0 when its size has no limit
 * @param deadLetters whether it is a group's {@code GROUP.dlq}, to which only brokers write
 */
public record TopicInfo(
        String name,
        int queues,
        List<Integer> shards,
        Duration idempotencyWindow,
        Duration retention,
        long retentionBytes,
        boolean deadLetters) {}
