package dev.furrow.broker.consume;

import dev.furrow.api.ApiException;
import dev.furrow.api.Placement;
import dev.furrow.broker.state.Progress;
import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.Mark;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The subscriptions that this leader has used. Each is built from the committed progress when it is first needed. */
final class Subscriptions {
    /** Each takes a few hundred bytes of the heap. */
    private static final long MAX_SUBSCRIBED_QUEUES = 1_000_000;

    private final int shard;
    private final ShardState state;
    private final Timers timers;
    private final ProgressLog log;
    /** By topic id and group id. */
    private final Map<Integer, Map<Integer, Subscription>> live = new HashMap<>();

    private long subscribedQueues;

    Subscriptions(int shard, ShardState state, Timers timers, ProgressLog log) {
        this.shard = shard;
        this.state = state;
        this.timers = timers;
        this.log = log;
        subscribedQueues = countQueues();
    }

    /** Null if the group has not subscribed to the topic, or either is gone. */
    @Nullable
    Subscription find(int groupId, int topicId) {
        Subscription found = live.getOrDefault(topicId, Map.of()).get(groupId);
        if (found != null) {
            return found;
        }
        Map<Integer, Progress> progress = state.progress(groupId, topicId);
        Topic topic = state.catalog().topic(topicId);
        if (progress == null || topic == null) {
            return null;
        }
        Subscription restored = add(groupId, topic, progress);
        restored.committed = true;
        return restored;
    }

    /** Starts a subscription at a time, and adds the marks that pass over what came before. */
    Subscription create(int groupId, Topic topic, long startMillis, List<Mark> marks) throws IOException {
        long queues = Placement.countOn(topic, shard);
        if (subscribedQueues + queues > MAX_SUBSCRIBED_QUEUES) {
            throw new ApiException(
                    ErrorCode.TOO_LARGE,
                    "a shard keeps progress for at most " + MAX_SUBSCRIBED_QUEUES
                            + " pairs of a group and a queue: delete groups that are no longer used");
        }
        subscribedQueues += queues;
        Subscription subscription = add(groupId, topic, Map.of());
        for (QueueLeases leases : subscription.queues()) {
            long start = state.queues().offsetAt(leases.queue, startMillis);
            if (start > 0) {
                leases.ack(0, start);
                marks.add(Progress.mark(topic.getId(), leases.queue.number(), 0, start, null));
            }
        }
        return subscription;
    }

    void onMessages(LogicalQueue queue) {
        Map<Integer, Subscription> byGroup = live.get(queue.topicId());
        if (byGroup != null) {
            for (Subscription subscription : byGroup.values()) {
                QueueLeases leases = subscription.queue(queue.number());
                if (leases != null) {
                    subscription.offer(leases);
                }
            }
        }
    }

    /** Ends the subscriptions of a deleted topic or group. */
    void onDeleted(int id) {
        Map<Integer, Subscription> ofTopic = live.remove(id);
        if (ofTopic != null) {
            ofTopic.values().forEach(subscription -> end(subscription, ErrorCode.UNKNOWN_TOPIC, "topic"));
        }
        for (Map<Integer, Subscription> byGroup : live.values()) {
            Subscription ofGroup = byGroup.remove(id);
            if (ofGroup != null) {
                end(ofGroup, ErrorCode.UNKNOWN_GROUP, "group");
            }
        }
        subscribedQueues = countQueues();
    }

    private long countQueues() {
        return state.subscribedTopics()
                .mapToLong(topic -> Placement.countOn(topic, shard))
                .sum();
    }

    private static void end(Subscription subscription, ErrorCode code, String kind) {
        ApiException error = new ApiException(code, "the " + kind + " has been deleted");
        new ArrayList<>(subscription.receivers).forEach(receiver -> receiver.fail(error));
        subscription.queues().forEach(QueueLeases::close);
    }

    private Subscription add(int groupId, Topic topic, Map<Integer, Progress> progress) {
        Subscription subscription = new Subscription(groupId, topic, shard, progress, state.queues(), timers, log);
        live.computeIfAbsent(topic.getId(), id -> new HashMap<>()).put(groupId, subscription);
        return subscription;
    }
}
