package dev.furrow.broker.sequence;

import static dev.furrow.broker.sequence.CatalogEdits.define;

import com.google.protobuf.Duration;
import com.google.protobuf.Empty;
import dev.furrow.api.ApiException;
import dev.furrow.api.Durations;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.api.Placement;
import dev.furrow.broker.sequence.Sequencer.Decision;
import dev.furrow.v1.CreateTopicRequest;
import dev.furrow.v1.Definition;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Topic;
import dev.furrow.v1.UpdateTopicRequest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The decisions on topics. */
public final class TopicEdits {
    static final Duration DEFAULT_WINDOW = CatalogEdits.seconds(TimeUnit.HOURS.toSeconds(1));

    static final Duration DEFAULT_RETENTION = CatalogEdits.seconds(TimeUnit.DAYS.toSeconds(7));

    private TopicEdits() {}

    /** Spreads the queues over {@code routedShards} and the shards of earlier topics. */
    public static Decision<Topic> create(CreateTopicRequest request, Collection<Integer> routedShards) {
        String name = checkName(request.getName());
        if (Integer.toUnsignedLong(request.getQueues()) > Limits.QUEUES_PER_TOPIC) {
            throw new ApiException(
                    ErrorCode.TOO_LARGE, "a topic may have at most " + Limits.QUEUES_PER_TOPIC + " queues");
        }
        Duration window = request.hasIdempotencyWindow() ? request.getIdempotencyWindow() : DEFAULT_WINDOW;
        if (Durations.toMillis(window) < 1000 || Durations.toMillis(window) > TimeUnit.DAYS.toMillis(30)) {
            throw ApiException.invalid("an idempotency window must be from 1s to 30d");
        }
        Duration retention = request.hasRetention() ? request.getRetention() : DEFAULT_RETENTION;
        checkRetention(retention, request.getRetentionBytes());
        return (view, entry) -> {
            Topic existing = view.catalog.topic(name);
            if (existing != null) {
                CatalogEdits.checkRepeat("topic", name, existing.getToken(), request.getToken());
                return existing;
            }
            List<Integer> shards = new ArrayList<>(CatalogEdits.shards(view, routedShards));
            // Topics with fewer queues than there are shards take turns.
            Collections.rotate(shards, -view.ownTopicCount());
            int queues = request.getQueues() == 0 ? shards.size() : request.getQueues();
            Topic.Builder topic = Topic.newBuilder()
                    .setName(name)
                    .setQueues(queues)
                    .addAllShards(shards.subList(0, Math.min(queues, shards.size())))
                    .setToken(request.getToken())
                    .setIdempotencyWindow(window)
                    .setRetention(retention)
                    .setRetentionBytes(request.getRetentionBytes());
            checkRoom(view, topic.build());
            GroupEdits.extendDeadLetterTopics(view, entry, Collections.max(topic.getShardsList()));
            define(view, entry, Definition.newBuilder().setTopic(topic.setId(CatalogEdits.nextId(view))));
            return topic.build();
        };
    }

    /** A dead-letter topic may be updated too. */
    public static Decision<Topic> update(UpdateTopicRequest request) {
        checkRetention(request.getRetention(), request.getRetentionBytes());
        return (view, entry) -> {
            Topic old = view.catalog.topic(request.getName());
            if (old == null) {
                throw unknown(request.getName());
            }
            Topic topic = old.toBuilder()
                    .setRetention(request.hasRetention() ? request.getRetention() : old.getRetention())
                    .setRetentionBytes(
                            request.hasRetentionBytes() ? request.getRetentionBytes() : old.getRetentionBytes())
                    .build();
            if (!topic.equals(old)) {
                define(view, entry, Definition.newBuilder().setTopic(topic));
            }
            return topic;
        };
    }

    public static Decision<Empty> delete(DeleteRequest request) {
        String name = checkName(request.getName());
        return (view, entry) -> {
            Topic topic = view.catalog.topic(name);
            if (topic != null && CatalogEdits.targets(request, topic.getId())) {
                define(view, entry, Definition.newBuilder().setDeletedId(topic.getId()));
            } else if (!view.catalog.isDeleted(request.getId())) {
                throw unknown(name);
            }
            return Empty.getDefaultInstance();
        };
    }

    private static ApiException unknown(String name) {
        return new ApiException(ErrorCode.UNKNOWN_TOPIC, "no topic " + Names.quote(name));
    }

    private static void checkRetention(Duration retention, long bytes) {
        long millis = Durations.toMillis(retention);
        if (millis < 0 || millis > Limits.RETENTION_MAX.toMillis() || bytes < 0) {
            throw ApiException.invalid("a retention must be from 0s to 36500d, and its size not negative");
        }
    }

    private static String checkName(String name) {
        if (name.endsWith(Names.DEAD_LETTER_SUFFIX)) {
            throw ApiException.invalid("a name that ends in " + Names.DEAD_LETTER_SUFFIX
                    + " is that of a dead-letter topic, which comes and goes with its group");
        }
        return Names.check("topic", name);
    }

    private static void checkRoom(View view, Topic topic) {
        for (int shard : topic.getShardsList()) {
            long queues = view.queuesByShard().getOrDefault(shard, 0L) + Placement.countOn(topic, shard);
            if (queues > Limits.QUEUES_PER_SHARD) {
                throw new ApiException(
                        ErrorCode.TOO_LARGE,
                        "%s would have %d queues, over the limit of %d"
                                .formatted(Names.shard(shard), queues, Limits.QUEUES_PER_SHARD));
            }
        }
    }
}
