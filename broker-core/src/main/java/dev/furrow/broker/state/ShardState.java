package dev.furrow.broker.state;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.furrow.api.Catalog;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.Mark;
import dev.furrow.broker.v1.ProgressRecord;
import dev.furrow.broker.v1.Snapshot;
import dev.furrow.store.queue.LogicalQueues;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.Definition;
import dev.furrow.v1.Topic;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A shard's state as of the last entry dispatched. It changes only by {@link #apply}, on the dispatcher's thread, and
 * consults no clock, so every replica and every restart arrives at the same state.
 */
public final class ShardState {
    private final Catalog catalog = new Catalog();
    private final Sessions sessions = new Sessions();
    private final LogicalQueues queues;
    /** By group id, topic id and queue. A subscription exists once its topic has an entry, even an empty one. */
    private final Map<Integer, Map<Integer, Map<Integer, Progress>>> progress = new HashMap<>();

    /** Restores the state from a {@link #snapshot}, which is empty at the start of the log. */
    public ShardState(LogicalQueues queues, ByteBuffer snapshot) throws InvalidProtocolBufferException {
        this.queues = queues;
        Snapshot.parseFrom(snapshot).getRecordsList().forEach(this::apply);
    }

    /** The one part that other threads may read. */
    public Catalog catalog() {
        return catalog;
    }

    public Sessions sessions() {
        return sessions;
    }

    public LogicalQueues queues() {
        return queues;
    }

    /** The topics that a group has subscribed to. */
    public Set<Integer> topicsOf(int groupId) {
        return progress.getOrDefault(groupId, Map.of()).keySet();
    }

    /** The topic of each subscription. */
    public Stream<Topic> subscribedTopics() {
        return progress.values().stream()
                .flatMap(topics -> topics.keySet().stream())
                .map(catalog::topic);
    }

    /** A subscription's progress by queue, or null if it does not exist. */
    public @Nullable Map<Integer, Progress> progress(int groupId, int topicId) {
        return progress.getOrDefault(groupId, Map.of()).get(topicId);
    }

    public void apply(ControlRecord record) {
        switch (record.getKindCase()) {
            case PRODUCED -> sessions.apply(record.getProduced());
            case EXPIRED -> sessions.expire(record.getExpired().getSessionsList());
            case CATALOG -> apply(record.getCatalog());
            case PROGRESS -> apply(record.getProgress());
            case KIND_NOT_SET -> throw new IllegalStateException("a later version of Furrow wrote a record of the log");
        }
    }

    private void apply(CatalogChanges changes) {
        catalog.apply(changes);
        for (Definition definition : changes.getDefinitionsList()) {
            if (definition.hasDeletedId()) {
                int id = definition.getDeletedId();
                queues.dropTopic(id);
                progress.remove(id);
                progress.values().forEach(topics -> topics.remove(id));
            }
        }
    }

    private void apply(ProgressRecord record) {
        if (catalog.group(record.getGroupId()) == null) {
            return;
        }
        Map<Integer, Map<Integer, Progress>> topics =
                progress.computeIfAbsent(record.getGroupId(), id -> new HashMap<>());
        for (int topicId : record.getTopicIdsList()) {
            if (catalog.topic(topicId) != null) {
                topics.putIfAbsent(topicId, new HashMap<>());
            }
        }
        for (Mark mark : record.getMarksList()) {
            Map<Integer, Progress> byQueue = topics.get(mark.getTopicId());
            if (byQueue != null) {
                byQueue.computeIfAbsent(mark.getQueue(), queue -> new Progress())
                        .apply(mark);
            }
        }
    }

    public byte[] snapshot() {
        Snapshot.Builder snapshot = Snapshot.newBuilder();
        snapshot.addRecords(ControlRecord.newBuilder().setCatalog(catalog.whole()));
        sessions.describe(
                session -> snapshot.addRecords(ControlRecord.newBuilder().setProduced(session)));
        progress.forEach((groupId, topics) -> {
            ProgressRecord.Builder record =
                    ProgressRecord.newBuilder().setGroupId(groupId).addAllTopicIds(topics.keySet());
            topics.forEach((topicId, byQueue) ->
                    byQueue.forEach((queue, inQueue) -> inQueue.describe(topicId, queue, record::addMarks)));
            snapshot.addRecords(ControlRecord.newBuilder().setProgress(record));
        });
        return snapshot.build().toByteArray();
    }
}
