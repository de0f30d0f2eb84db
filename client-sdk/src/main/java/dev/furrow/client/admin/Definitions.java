package dev.furrow.client.admin;

import dev.furrow.api.Limits;
import dev.furrow.client.GroupInfo;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Ordering;
import dev.furrow.client.TopicInfo;
import dev.furrow.client.TopicSettings;
import dev.furrow.client.cluster.Checks;
import dev.furrow.v1.CreateTopicRequest;
import dev.furrow.v1.Group;
import dev.furrow.v1.Topic;
import dev.furrow.v1.UpdateGroupRequest;
import dev.furrow.v1.UpdateTopicRequest;
import java.time.Duration;
import java.util.List;

/** Translates the definitions of topics and groups between the SDK and the API. */
final class Definitions {
    private Definitions() {}

    static TopicInfo info(Topic topic) {
        return new TopicInfo(
                topic.getName(),
                topic.getQueues(),
                List.copyOf(topic.getShardsList()),
                duration(topic.getIdempotencyWindow()),
                duration(topic.getRetention()),
                topic.getRetentionBytes(),
                topic.getDeadLettersOfGroup() != 0);
    }

    static GroupInfo info(Group group) {
        Ordering ordering = switch (group.getOrdering()) {
            case ORDERING_KEY -> Ordering.KEY;
            case ORDERING_QUEUE -> Ordering.QUEUE;
            case ORDERING_NONE, UNRECOGNIZED -> Ordering.NONE;
        };
        return new GroupInfo(
                group.getName(), duration(group.getBackoff()), ordering, group.getMaxAttempts(), group.getPaused());
    }

    /** Checks the settings that are given. */
    static CreateTopicRequest.Builder creation(TopicSettings settings) {
        UpdateTopicRequest.Builder given = update(settings);
        CreateTopicRequest.Builder request =
                CreateTopicRequest.newBuilder().setRetentionBytes(given.getRetentionBytes());
        if (given.hasRetention()) {
            request.setRetention(given.getRetention());
        }
        if (settings.queues() != null) {
            int queues = settings.queues();
            Checks.require(
                    queues >= 1 && queues <= Limits.QUEUES_PER_TOPIC,
                    "a topic must have from 1 to " + Limits.QUEUES_PER_TOPIC + " queues");
            request.setQueues(queues);
        }
        if (settings.idempotencyWindow() != null) {
            Checks.within(
                    "an idempotency window", settings.idempotencyWindow(), Duration.ofSeconds(1), Duration.ofDays(30));
            request.setIdempotencyWindow(duration(settings.idempotencyWindow()));
        }
        return request;
    }

    static UpdateTopicRequest.Builder update(TopicSettings settings) {
        UpdateTopicRequest.Builder request = UpdateTopicRequest.newBuilder();
        if (settings.retention() != null) {
            Checks.within("a retention", settings.retention(), Duration.ZERO, Limits.RETENTION_MAX);
            request.setRetention(duration(settings.retention()));
        }
        if (settings.retentionBytes() != null) {
            Checks.require(settings.retentionBytes() >= 0, "a retention size cannot be negative");
            request.setRetentionBytes(settings.retentionBytes());
        }
        return request;
    }

    /** Checks the settings that are given. */
    static UpdateGroupRequest.Builder update(GroupSettings settings) {
        UpdateGroupRequest.Builder request = UpdateGroupRequest.newBuilder();
        if (settings.ordering() != null) {
            request.setOrdering(dev.furrow.v1.Ordering.valueOf(
                    "ORDERING_" + settings.ordering().name()));
        }
        if (settings.maxAttempts() != null) {
            int attempts = settings.maxAttempts();
            Checks.require(
                    attempts >= 1 && attempts <= Limits.ATTEMPTS_MAX,
                    "a group's attempts must be from 1 to " + Limits.ATTEMPTS_MAX);
            request.setMaxAttempts(attempts);
        }
        if (settings.backoff() != null) {
            Checks.within("a back-off", settings.backoff(), Duration.ZERO, Limits.BACKOFF_MAX);
            request.setBackoff(duration(settings.backoff()));
        }
        return request;
    }

    private static com.google.protobuf.Duration duration(Duration duration) {
        return com.google.protobuf.Duration.newBuilder()
                .setSeconds(duration.toSeconds())
                .setNanos(duration.toNanosPart())
                .build();
    }

    private static Duration duration(com.google.protobuf.Duration duration) {
        return Duration.ofSeconds(duration.getSeconds(), duration.getNanos());
    }
}
