package dev.furrow.broker.sequence;

import dev.furrow.api.Catalog;
import dev.furrow.api.Placement;
import dev.furrow.broker.state.Clock;
import dev.furrow.broker.state.Sessions;
import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.ExpiredSessions;
import dev.furrow.broker.v1.SessionRecord;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.Definition;
import dev.furrow.v1.Topic;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The shard as it will be once every appended entry is committed. It starts as a copy of the dispatched state, belongs
 * to the sequencer's thread, and is thrown away with its leadership, so nothing is ever rolled back.
 */
public final class View {
    private static final long SESSION_IDLE_NANOS = TimeUnit.MINUTES.toNanos(15);
    private static final int EXPIRIES_PER_ENTRY = 10_000;

    /** A topic, and the next offset of each of its queues. */
    static final class TopicEnds {
        final Topic topic;
        final long[] ends;

        TopicEnds(Topic topic, long[] ends) {
            this.topic = topic;
            this.ends = ends;
        }
    }

    final int shard;
    final Catalog catalog = new Catalog();
    final Sessions sessions = new Sessions();

    private final Map<Integer, TopicEnds> topics = new HashMap<>();
    private final Map<Integer, Long> queuesByShard = new HashMap<>();
    /** Least recently used first. The times are this leader's own, so no step of a clock can expire a session. */
    private final Map<Long, Long> sessionUsedNanos = new LinkedHashMap<>(16, 0.75f, true);

    private long timeMillis;
    private long nowNanos;

    /** Call it on the dispatcher's thread, when everything in the log has been dispatched. */
    public View(int shard, ShardState state, long lastTimeMillis, Clock clock) {
        this.shard = shard;
        timeMillis = lastTimeMillis;
        nowNanos = clock.nanos();
        catalog.apply(state.catalog().whole());
        catalog.topics().forEach(topic -> add(topic, state.queues().ends(topic.getId(), topic.getQueues())));
        state.sessions().describe(this::remember);
    }

    /** Starts an entry, whose time never goes back. It takes along the expiry of idle sessions. */
    EntryDraft beginEntry(long term, Clock clock) {
        timeMillis = Math.max(timeMillis, clock.millis());
        nowNanos = clock.nanos();
        EntryDraft entry = new EntryDraft(term, timeMillis);
        ExpiredSessions.Builder expired = ExpiredSessions.newBuilder();
        Iterator<Map.Entry<Long, Long>> oldest = sessionUsedNanos.entrySet().iterator();
        while (oldest.hasNext() && expired.getSessionsCount() < EXPIRIES_PER_ENTRY) {
            Map.Entry<Long, Long> session = oldest.next();
            if (nowNanos - session.getValue() < SESSION_IDLE_NANOS) {
                break;
            }
            expired.addSessions(session.getKey());
            oldest.remove();
        }
        if (expired.getSessionsCount() > 0) {
            sessions.expire(expired.getSessionsList());
            add(entry, ControlRecord.newBuilder().setExpired(expired));
        }
        return entry;
    }

    @Nullable
    TopicEnds topic(int id) {
        return topics.get(id);
    }

    /** How many queues each shard has, for the shards that have ever had one. */
    Map<Integer, Long> queuesByShard() {
        return queuesByShard;
    }

    void record(SessionRecord record, EntryDraft entry) {
        remember(record);
        add(entry, ControlRecord.newBuilder().setProduced(record));
    }

    /** Records {@code changes} if they bring anything new. */
    void record(CatalogChanges changes, EntryDraft entry) {
        if (!catalog.apply(changes)) {
            return;
        }
        for (Definition definition : changes.getDefinitionsList()) {
            Topic topic = definition.getTopic();
            if (catalog.topic(topic.getId()) != null && !topics.containsKey(topic.getId())) {
                add(topic, new long[topic.getQueues()]);
            }
            TopicEnds deleted = topics.remove(definition.getDeletedId());
            if (deleted != null) {
                count(deleted.topic, -1);
            }
        }
        add(entry, ControlRecord.newBuilder().setCatalog(changes));
    }

    /** Adds a record to the entry. */
    public static void add(EntryDraft entry, ControlRecord.Builder record) {
        entry.addControl(record.build().toByteArray());
    }

    private void remember(SessionRecord record) {
        sessions.apply(record);
        sessionUsedNanos.put(record.getSession(), nowNanos);
    }

    private void add(Topic topic, long[] ends) {
        topics.put(topic.getId(), new TopicEnds(topic, ends));
        count(topic, 1);
    }

    private void count(Topic topic, int sign) {
        for (int home : topic.getShardsList()) {
            queuesByShard.merge(home, (long) sign * Placement.countOn(topic, home), Long::sum);
        }
    }
}
