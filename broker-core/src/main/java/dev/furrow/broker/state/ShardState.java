package dev.furrow.broker.state;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.furrow.api.Catalog;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.Freed;
import dev.furrow.broker.v1.IdempotencyKey;
import dev.furrow.broker.v1.Mark;
import dev.furrow.broker.v1.ProgressRecord;
import dev.furrow.broker.v1.Snapshot;
import dev.furrow.broker.v1.SubscriptionRecord;
import dev.furrow.broker.v1.Trim;
import dev.furrow.store.queue.Dispatch;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.store.queue.LogicalQueues;
import dev.furrow.store.queue.TopicSearch;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.Definition;
import dev.furrow.v1.Filter;
import dev.furrow.v1.Topic;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A shard's state as of the last entry dispatched. It changes only as records are replayed, on the dispatcher's thread,
 * and consults no clock, so every replica and every restart arrives at the same state.
 */
public final class ShardState {
    /** A subscription as the log has it. A queue without progress has had no delivery. */
    public record Subscribed(Filter filter, long dropped, Map<Integer, Progress> byQueue) {
        /** Only for reading: that of a queue without any is not kept. */
        public Progress progress(int queue) {
            Progress progress = byQueue.get(queue);
            return progress == null ? new Progress() : progress;
        }
    }

    private final Dispatch dispatch;
    private final Catalog catalog = new Catalog();
    private final Sessions sessions = new Sessions();
    private final CheckedAcks checkedAcks = new CheckedAcks();
    private final Holds holds;
    private final KeyWindows keyWindows;
    /** By group id and topic id. */
    private final Map<Integer, Map<Integer, Subscribed>> subscriptions = new HashMap<>();

    /** Restores the state from the {@link #snapshot} in the checkpoint that {@code dispatch} resumed from. */
    public ShardState(Dispatch dispatch) throws InvalidProtocolBufferException {
        this.dispatch = dispatch;
        Snapshot snapshot = Snapshot.parseFrom(dispatch.restoredState());
        holds = new Holds(dispatch.table(), snapshot);
        keyWindows = new KeyWindows(dispatch.table());
        snapshot.getRecordsList().forEach(this::apply);
    }

    /** Other threads may read it. */
    public Catalog catalog() {
        return catalog;
    }

    public Sessions sessions() {
        return sessions;
    }

    public CheckedAcks checkedAcks() {
        return checkedAcks;
    }

    public Holds holds() {
        return holds;
    }

    public KeyWindows keyWindows() {
        return keyWindows;
    }

    public LogicalQueues queues() {
        return dispatch.queues();
    }

    /** The time of the last entry. */
    public long timeMillis() {
        return dispatch.timeMillis();
    }

    /** The topics that a group has subscribed to. */
    public Set<Integer> topicsOf(int groupId) {
        return subscriptions.getOrDefault(groupId, Map.of()).keySet();
    }

    /** The groups that have subscribed to a topic. */
    public Stream<Integer> groupsOf(int topicId) {
        return subscriptions.keySet().stream()
                .filter(groupId -> topicsOf(groupId).contains(topicId))
                .sorted();
    }

    /** The topic of each subscription. */
    public Stream<Topic> subscribedTopics() {
        return subscriptions.values().stream()
                .flatMap(topics -> topics.keySet().stream())
                .map(catalog::topic);
    }

    public @Nullable Subscribed subscribed(int groupId, int topicId) {
        return subscriptions.getOrDefault(groupId, Map.of()).get(topicId);
    }

    public TopicSearch search(int topicId) {
        return queues().search(topicId, dispatch.freed());
    }

    /** Whether any of these messages is retained, or has been redriven since it expired and is not yet acked. */
    public boolean isNeeded(int topicId, int number, long from, long to) {
        return catalog.topic(topicId) != null
                && (to > queues().queue(topicId, number).start() || firstUnsettled(topicId, number, from) < to);
    }

    private long firstUnsettled(int topicId, int number, long offset) {
        long first = Long.MAX_VALUE;
        for (Map<Integer, Subscribed> topics : subscriptions.values()) {
            Subscribed subscribed = topics.get(topicId);
            Progress progress = subscribed == null ? null : subscribed.byQueue.get(number);
            first = progress == null ? first : Math.min(first, progress.firstUnsettled(offset));
        }
        return first;
    }

    public static ControlRecord parse(ByteBuffer record) {
        try {
            return ControlRecord.parseFrom(record);
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Takes from a record before the base what a {@link #snapshot} leaves out. */
    public void reindex(ControlRecord record) {
        record.getKeys().getKeysList().forEach(this::apply);
        record.getEnded().getHoldsList().forEach(holds::remember);
    }

    public void apply(ControlRecord record) {
        switch (record.getKindCase()) {
            case PRODUCED -> sessions.apply(record.getProduced());
            case EXPIRED -> sessions.expire(record.getExpired().getSessionsList());
            case CATALOG -> apply(record.getCatalog());
            case PROGRESS -> apply(record.getProgress());
            case ENDED -> holds.end(record.getEnded());
            case KEYS -> record.getKeys().getKeysList().forEach(this::apply);
            case TRIMMED -> record.getTrimmed().getTrimsList().forEach(this::apply);
            case FREED -> apply(record.getFreed());
            case RESTORED -> {
                sessions.clear();
                catalog.moveTo(record.getRestored().getClusterId());
            }
            case KIND_NOT_SET -> throw new IllegalStateException("a later version of Furrow wrote a record of the log");
        }
    }

    private void apply(Trim trim) {
        if (catalog.topic(trim.getTopicId()) != null) {
            LogicalQueue queue = queues().queue(trim.getTopicId(), trim.getQueue());
            long redriven = queue.hasCarried() ? firstUnsettled(trim.getTopicId(), trim.getQueue(), 0) : Long.MAX_VALUE;
            queues().trim(queue, trim.getStart(), trim.getBytes(), Math.min(redriven, trim.getFirstUnacked()));
        }
    }

    private void apply(Freed freed) {
        for (int i = 0; i < freed.getBoundsCount(); i += 2) {
            dispatch.free(freed.getBounds(i), freed.getBounds(i + 1));
        }
    }

    private void apply(IdempotencyKey used) {
        Topic topic = catalog.topic(used.getTopicId());
        if (topic != null) {
            keyWindows.add(topic, used);
        }
    }

    private void apply(CatalogChanges changes) {
        for (Definition definition : changes.getDefinitionsList()) {
            int id = definition.getDeletedId();
            subscriptions.remove(id);
            if (catalog.topic(id) != null) {
                queues().dropTopic(id);
                holds.dropTopic(id);
                keyWindows.dropTopic(id);
                subscriptions.values().forEach(topics -> topics.remove(id));
            }
        }
        catalog.apply(changes);
    }

    private void apply(ProgressRecord record) {
        if (catalog.group(record.getGroupId()) == null) {
            return;
        }
        Map<Integer, Subscribed> topics = subscriptions.computeIfAbsent(record.getGroupId(), id -> new HashMap<>());
        for (SubscriptionRecord subscription : record.getSubscriptionsList()) {
            if (catalog.topic(subscription.getTopicId()) != null) {
                topics.compute(
                        subscription.getTopicId(),
                        (id, old) -> new Subscribed(
                                subscription.getFilter(),
                                subscription.getDropped(),
                                old == null ? new HashMap<>() : old.byQueue));
            }
        }
        for (Mark mark : record.getMarksList()) {
            Subscribed subscribed = topics.get(mark.getTopicId());
            if (subscribed != null) {
                subscribed
                        .byQueue
                        .computeIfAbsent(mark.getQueue(), queue -> new Progress())
                        .apply(mark);
            }
            if (mark.hasCheckedLease()) {
                checkedAcks.add(mark);
            }
        }
    }

    public byte[] snapshot() {
        Snapshot.Builder snapshot = Snapshot.newBuilder();
        snapshot.addRecords(ControlRecord.newBuilder().setCatalog(catalog.whole()));
        sessions.describe(
                session -> snapshot.addRecords(ControlRecord.newBuilder().setProduced(session)));
        subscriptions.forEach((groupId, topics) -> {
            Marks marks = new Marks();
            ProgressRecord.Builder record = ProgressRecord.newBuilder().setGroupId(groupId);
            topics.forEach((topicId, subscribed) -> {
                record.addSubscriptions(SubscriptionRecord.newBuilder()
                        .setTopicId(topicId)
                        .setFilter(subscribed.filter)
                        .setDropped(subscribed.dropped));
                subscribed.byQueue.forEach((queue, progress) -> progress.describe(topicId, queue, marks));
            });
            snapshot.addRecords(ControlRecord.newBuilder().setProgress(record.addAllMarks(marks.list())));
        });
        holds.describe(snapshot);
        return snapshot.build().toByteArray();
    }
}
