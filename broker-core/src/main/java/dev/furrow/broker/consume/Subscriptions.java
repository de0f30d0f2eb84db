package dev.furrow.broker.consume;

import dev.furrow.api.ApiException;
import dev.furrow.api.Placement;
import dev.furrow.broker.lead.Context;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.SubscriptionRecord;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Filter;
import dev.furrow.v1.Group;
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

    /** The starts of queues that have been decided and are not yet dispatched. The {@link Trimmer} keeps it. */
    final Map<LogicalQueue, Long> starts = new HashMap<>();

    private final Context context;
    private final ShardState state;
    private final ProgressLog log;
    private final DeadLetters deadLetters;
    /** By topic id and group id. */
    private final Map<Integer, Map<Integer, Subscription>> live = new HashMap<>();

    private long subscribedQueues;

    Subscriptions(Context context, ProgressLog log, DeadLetters deadLetters) {
        this.context = context;
        this.log = log;
        this.deadLetters = deadLetters;
        state = context.state();
        subscribedQueues = countQueues();
    }

    /** Null if the group has not subscribed to the topic, or either is gone. */
    @Nullable
    Subscription find(int groupId, int topicId) {
        Subscription found = live.getOrDefault(topicId, Map.of()).get(groupId);
        if (found != null) {
            return found;
        }
        ShardState.Subscribed stored = state.subscribed(groupId, topicId);
        Group group = state.catalog().group(groupId);
        Topic topic = state.catalog().topic(topicId);
        if (stored == null || group == null || topic == null) {
            return null;
        }
        Subscription restored = add(group, topic, stored);
        restored.committed = true;
        return restored;
    }

    @Nullable
    QueueLeases find(int groupId, int topicId, int queue) {
        Subscription subscription = find(groupId, topicId);
        return subscription == null ? null : subscription.queue(queue);
    }

    /** How many consumers a subscription has. Unlike {@link #find}, it builds none. */
    int consumers(int groupId, int topicId) {
        Subscription found = live.getOrDefault(topicId, Map.of()).get(groupId);
        return found == null ? 0 : found.receivers.size();
    }

    /** Every subscription to a topic, committed or not. */
    List<Subscription> of(Topic topic) {
        state.groupsOf(topic.getId()).forEach(groupId -> find(groupId, topic.getId()));
        return List.copyOf(live.getOrDefault(topic.getId(), Map.of()).values());
    }

    /** Whether the topic has dead letters that their group has yet to subscribe to, by a redrive or otherwise. */
    boolean isAwaited(Topic topic) {
        return topic.getDeadLettersOfGroup() != 0 && find(topic.getDeadLettersOfGroup(), topic.getId()) == null;
    }

    /** The first offset that a subscription may be moved to. */
    long start(LogicalQueue queue) {
        return starts.getOrDefault(queue, queue.start());
    }

    /** The group's subscription, which is logged as starting at a time, with {@code filter}, unless it exists. */
    Subscription findOrStart(Group group, Topic topic, Filter filter, long startMillis) throws IOException {
        Subscription existing = find(group.getId(), topic.getId());
        if (existing != null) {
            return existing;
        }
        long queues = Placement.countOn(topic, context.shard());
        if (subscribedQueues + queues > MAX_SUBSCRIBED_QUEUES) {
            throw new ApiException(
                    ErrorCode.TOO_LARGE,
                    "a shard keeps progress for at most " + MAX_SUBSCRIBED_QUEUES
                            + " pairs of a group and a queue: delete groups that are no longer used");
        }
        subscribedQueues += queues;
        Subscription subscription = add(group, topic, new ShardState.Subscribed(filter, 0, Map.of()));
        Marks passedOver = new Marks();
        for (QueueLeases queue : subscription.queues()) {
            long start = Math.max(start(queue.queue), state.queues().offsetAt(queue.queue, startMillis));
            if (start > 0) {
                queue.ack(0, start);
                queue.mark(0, start, null, passedOver);
            }
        }
        log(subscription, passedOver);
        return subscription;
    }

    /** Logs a subscription as it is now. */
    void log(Subscription subscription, Marks marks) {
        SubscriptionRecord record = SubscriptionRecord.newBuilder()
                .setTopicId(subscription.topic.getId())
                .setFilter(subscription.filterText)
                .setDropped(subscription.dropped)
                .build();
        var unused = log.now(subscription.group.getId(), List.of(record), marks);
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

    void onGroup(Group group) {
        for (Map<Integer, Subscription> byGroup : live.values()) {
            Subscription subscription = byGroup.get(group.getId());
            if (subscription != null) {
                subscription.setGroup(group);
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
                .mapToLong(topic -> Placement.countOn(topic, context.shard()))
                .sum();
    }

    private static void end(Subscription subscription, ErrorCode code, String kind) {
        ApiException error = new ApiException(code, "the " + kind + " has been deleted");
        new ArrayList<>(subscription.receivers).forEach(receiver -> receiver.fail(error));
        // That stops its timers, and voids whatever is on its way for it.
        subscription.queues().forEach(queue -> queue.seek(queue.queue.end(), new Marks()));
    }

    private Subscription add(Group group, Topic topic, ShardState.Subscribed stored) {
        Subscription subscription = new Subscription(context, log, deadLetters, group, topic, stored);
        live.computeIfAbsent(topic.getId(), id -> new HashMap<>()).put(group.getId(), subscription);
        return subscription;
    }
}
