package dev.furrow.broker.sequence;

import static dev.furrow.broker.sequence.CatalogEdits.define;

import com.google.protobuf.Empty;
import dev.furrow.api.ApiException;
import dev.furrow.api.Durations;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.broker.sequence.Sequencer.Decision;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.v1.CreateGroupRequest;
import dev.furrow.v1.Definition;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Group;
import dev.furrow.v1.Ordering;
import dev.furrow.v1.Topic;
import dev.furrow.v1.UpdateGroupRequest;
import java.util.Collection;
import java.util.stream.IntStream;

/**
 * The decisions on groups. A group's dead-letter topic is defined with it, so that a shard never has to ask the first
 * one before it can give a message up.
 */
public final class GroupEdits {
    private static final int DEFAULT_ATTEMPTS = 16;

    private GroupEdits() {}

    public static Decision<Group> create(CreateGroupRequest request, Collection<Integer> routedShards) {
        String name = Names.check("group", request.getName());
        Group settings = check(Group.newBuilder()
                .setName(name)
                .setToken(request.getToken())
                .setBackoff(request.hasBackoff() ? request.getBackoff() : CatalogEdits.seconds(1))
                .setOrderingValue(request.getOrderingValue())
                .setMaxAttempts(request.hasMaxAttempts() ? request.getMaxAttempts() : DEFAULT_ATTEMPTS));
        return (view, entry) -> {
            Group existing = view.catalog.group(name);
            if (existing != null) {
                CatalogEdits.checkRepeat("group", name, existing.getToken(), request.getToken());
                return existing;
            }
            if (view.catalog.groupCount() >= Limits.GROUPS) {
                throw new ApiException(ErrorCode.TOO_LARGE, "a cluster may have at most " + Limits.GROUPS + " groups");
            }
            int topicId = CatalogEdits.nextId(view);
            Topic.Builder deadLetters = Topic.newBuilder()
                    .setId(topicId)
                    .setName(name + Names.DEAD_LETTER_SUFFIX)
                    .setIdempotencyWindow(TopicEdits.DEFAULT_WINDOW)
                    .setRetention(TopicEdits.DEFAULT_RETENTION)
                    .setDeadLettersOfGroup(topicId + 1);
            defineOnShards(
                    view,
                    entry,
                    deadLetters,
                    CatalogEdits.shards(view, routedShards).last());
            Group group = settings.toBuilder()
                    .setId(topicId + 1)
                    .setDeadLetterTopicId(topicId)
                    .build();
            define(view, entry, Definition.newBuilder().setGroup(group));
            return group;
        };
    }

    public static Decision<Group> update(UpdateGroupRequest request) {
        String name = Names.check("group", request.getName());
        return (view, entry) -> {
            Group old = view.catalog.group(name);
            if (old == null) {
                throw unknown(name);
            }
            Group group = check(old.toBuilder()
                    .setBackoff(request.hasBackoff() ? request.getBackoff() : old.getBackoff())
                    .setOrderingValue(request.hasOrdering() ? request.getOrderingValue() : old.getOrderingValue())
                    .setMaxAttempts(request.hasMaxAttempts() ? request.getMaxAttempts() : old.getMaxAttempts())
                    .setPaused(request.hasPaused() ? request.getPaused() : old.getPaused()));
            define(view, entry, Definition.newBuilder().setGroup(group));
            return group;
        };
    }

    public static Decision<Empty> delete(DeleteRequest request) {
        String name = Names.check("group", request.getName());
        return (view, entry) -> {
            Group group = view.catalog.group(name);
            if (group != null && CatalogEdits.targets(request, group.getId())) {
                define(view, entry, Definition.newBuilder().setDeletedId(group.getId()));
                define(view, entry, Definition.newBuilder().setDeletedId(group.getDeadLetterTopicId()));
            } else if (!view.catalog.isDeleted(request.getId())) {
                throw unknown(name);
            }
            return Empty.getDefaultInstance();
        };
    }

    /** Gives every group a dead-letter queue on each shard up to {@code lastShard}. */
    static void extendDeadLetterTopics(View view, EntryDraft entry, int lastShard) {
        for (Group group : view.catalog.groups()) {
            Topic topic = view.topic(group.getDeadLetterTopicId());
            if (topic != null && topic.getQueues() < lastShard) {
                defineOnShards(view, entry, topic.toBuilder(), lastShard);
            }
        }
    }

    private static void defineOnShards(View view, EntryDraft entry, Topic.Builder topic, int lastShard) {
        topic.setQueues(lastShard).clearShards();
        IntStream.rangeClosed(1, lastShard).forEach(topic::addShards);
        define(view, entry, Definition.newBuilder().setTopic(topic));
    }

    private static Group check(Group.Builder group) {
        long backoff = Durations.toMillis(group.getBackoff());
        if (backoff < 0 || backoff > Limits.BACKOFF_MAX.toMillis()) {
            throw ApiException.invalid("a back-off must be from 0 to 1h");
        }
        if (group.getMaxAttempts() < 1 || group.getMaxAttempts() > Limits.ATTEMPTS_MAX) {
            throw ApiException.invalid("the number of attempts must be from 1 to " + Limits.ATTEMPTS_MAX);
        }
        if (group.getOrdering() == Ordering.UNRECOGNIZED) {
            throw ApiException.invalid("the ordering must be none, key or queue");
        }
        return group.build();
    }

    private static ApiException unknown(String name) {
        return new ApiException(ErrorCode.UNKNOWN_GROUP, "no group " + Names.quote(name));
    }
}
