package dev.furrow.broker.sequence;

import com.google.protobuf.Duration;
import com.google.protobuf.Empty;
import dev.furrow.api.ApiException;
import dev.furrow.api.Catalog;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.api.Placement;
import dev.furrow.broker.sequence.Sequencer.Decision;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.CreateGroupRequest;
import dev.furrow.v1.CreateTopicRequest;
import dev.furrow.v1.Definition;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Group;
import dev.furrow.v1.Topic;
import dev.furrow.v1.UpdateGroupRequest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;

/** The decisions on the catalog. The first shard makes the changes, and every other shard adopts them. */
public final class CatalogEdits {
    private static final Duration DEFAULT_BACKOFF =
            Duration.newBuilder().setSeconds(1).build();

    private CatalogEdits() {}

    /** Gives the cluster its id, unless it has one. */
    public static Decision<Empty> found(long clusterId) {
        return (view, entry) -> {
            view.record(CatalogChanges.newBuilder().setClusterId(clusterId).build(), entry);
            return Empty.getDefaultInstance();
        };
    }

    /** Takes from another copy of the catalog as much as fits in one record. */
    public static Decision<Empty> adopt(Catalog source) {
        return (view, entry) -> {
            view.record(source.changesSince(view.catalog.stamp()), entry);
            return Empty.getDefaultInstance();
        };
    }

    public static Decision<CatalogChanges> changesSince(CatalogStamp known) {
        return (view, entry) -> view.catalog.changesSince(known);
    }

    /** Spreads the queues over {@code knownShards} and the shards of earlier topics. */
    public static Decision<Topic> createTopic(CreateTopicRequest request, Collection<Integer> knownShards) {
        String name = Names.check("topic", request.getName());
        if (Integer.toUnsignedLong(request.getQueues()) > Limits.QUEUES_PER_TOPIC) {
            throw new ApiException(
                    ErrorCode.TOO_LARGE, "a topic may have at most " + Limits.QUEUES_PER_TOPIC + " queues");
        }
        return (view, entry) -> {
            Topic existing = view.catalog.topic(name);
            if (existing != null) {
                checkRepeat("topic", name, existing.getToken(), request.getToken());
                return existing;
            }
            SortedSet<Integer> known = new TreeSet<>(knownShards);
            known.addAll(view.queuesByShard().keySet());
            known.add(view.shard);
            List<Integer> shards = new ArrayList<>(known);
            int id = nextId(view);
            // Topics with fewer queues than there are shards take turns.
            Collections.rotate(shards, 1 - id);
            int queues = request.getQueues() == 0 ? shards.size() : request.getQueues();
            Topic topic = Topic.newBuilder()
                    .setId(id)
                    .setName(name)
                    .setQueues(queues)
                    .addAllShards(shards.subList(0, Math.min(queues, shards.size())))
                    .setToken(request.getToken())
                    .build();
            checkRoom(view, topic);
            define(view, entry, Definition.newBuilder().setTopic(topic));
            return topic;
        };
    }

    public static Decision<Empty> deleteTopic(DeleteRequest request) {
        String name = Names.check("topic", request.getName());
        return (view, entry) -> {
            Topic topic = view.catalog.topic(name);
            if (!delete(view, entry, request, topic == null ? 0 : topic.getId())) {
                throw new ApiException(ErrorCode.UNKNOWN_TOPIC, "no topic " + Names.quote(name));
            }
            return Empty.getDefaultInstance();
        };
    }

    public static Decision<Group> createGroup(CreateGroupRequest request) {
        String name = Names.check("group", request.getName());
        Duration backoff = request.hasBackoff() ? checkBackoff(request.getBackoff()) : DEFAULT_BACKOFF;
        return (view, entry) -> {
            Group existing = view.catalog.group(name);
            if (existing != null) {
                checkRepeat("group", name, existing.getToken(), request.getToken());
                return existing;
            }
            if (view.catalog.groupCount() >= Limits.GROUPS) {
                throw new ApiException(ErrorCode.TOO_LARGE, "a cluster may have at most " + Limits.GROUPS + " groups");
            }
            Group group = Group.newBuilder()
                    .setId(nextId(view))
                    .setName(name)
                    .setBackoff(backoff)
                    .setToken(request.getToken())
                    .build();
            define(view, entry, Definition.newBuilder().setGroup(group));
            return group;
        };
    }

    public static Decision<Group> updateGroup(UpdateGroupRequest request) {
        String name = Names.check("group", request.getName());
        return (view, entry) -> {
            Group existing = view.catalog.group(name);
            if (existing == null) {
                throw unknownGroup(name);
            }
            Group.Builder group = existing.toBuilder();
            if (request.hasBackoff()) {
                group.setBackoff(checkBackoff(request.getBackoff()));
            }
            define(view, entry, Definition.newBuilder().setGroup(group));
            return group.build();
        };
    }

    public static Decision<Empty> deleteGroup(DeleteRequest request) {
        String name = Names.check("group", request.getName());
        return (view, entry) -> {
            Group group = view.catalog.group(name);
            if (!delete(view, entry, request, group == null ? 0 : group.getId())) {
                throw unknownGroup(name);
            }
            return Empty.getDefaultInstance();
        };
    }

    /** Deletes what has the requested name, if that is {@code foundId}, and says whether the request succeeds. */
    private static boolean delete(View view, EntryDraft entry, DeleteRequest request, int foundId) {
        if (foundId != 0 && (request.getId() == 0 || request.getId() == foundId)) {
            define(view, entry, Definition.newBuilder().setDeletedId(foundId));
            return true;
        }
        return view.catalog.isDeleted(request.getId());
    }

    /** An id is the version that creates it, so none is ever used twice. */
    private static int nextId(View view) {
        return Math.toIntExact(view.catalog.stamp().getVersion() + 1);
    }

    private static void define(View view, EntryDraft entry, Definition.Builder definition) {
        CatalogStamp stamp = view.catalog.stamp();
        view.record(
                CatalogChanges.newBuilder()
                        .setClusterId(stamp.getClusterId())
                        .setSince(stamp.getVersion())
                        .addDefinitions(definition.setVersion(stamp.getVersion() + 1))
                        .build(),
                entry);
    }

    private static void checkRepeat(String kind, String name, long storedToken, long token) {
        if (token == 0 || token != storedToken) {
            throw new ApiException(ErrorCode.ALREADY_EXISTS, kind + " " + Names.quote(name) + " already exists");
        }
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

    private static Duration checkBackoff(Duration backoff) {
        long limit = Limits.BACKOFF_MAX.toSeconds();
        int nanosLimit = backoff.getSeconds() == limit ? 0 : 999_999_999;
        if (backoff.getSeconds() < 0
                || backoff.getSeconds() > limit
                || backoff.getNanos() < 0
                || backoff.getNanos() > nanosLimit) {
            throw ApiException.invalid("a back-off must be from 0 to 1h");
        }
        return backoff;
    }

    private static ApiException unknownGroup(String name) {
        return new ApiException(ErrorCode.UNKNOWN_GROUP, "no group " + Names.quote(name));
    }
}
