package dev.furrow.client.admin;

import dev.furrow.api.Limits;
import dev.furrow.client.GroupInfo;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Ordering;
import dev.furrow.client.TopicInfo;
import dev.furrow.client.cluster.Checks;
import dev.furrow.v1.Group;
import dev.furrow.v1.Topic;
import dev.furrow.v1.UpdateGroupRequest;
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

    static com.google.protobuf.Duration duration(Duration duration) {
        return com.google.protobuf.Duration.newBuilder()
                .setSeconds(duration.toSeconds())
                .setNanos(duration.toNanosPart())
                .build();
    }

    private static Duration duration(com.google.protobuf.Duration duration) {
        return Duration.ofSeconds(duration.getSeconds(), duration.getNanos());
    }
}
