package dev.furrow.node.inspect;

import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.Snapshot;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.IndexItem;
import dev.furrow.store.queue.BaseState;
import dev.furrow.v1.Definition;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes intact entries apart, and learns the names of topics on the way. */
final class Records {
    sealed interface Item {}

    enum Kind {
        MESSAGE,
        CARRIED,
        HELD
    }

    /** A batch, whose bytes are valid as long as its entry's. Only a delayed one has a due time other than 0. */
    record Messages(Kind kind, int topicId, int queue, IndexItem index, long dueMillis, ByteBuffer batch)
            implements Item {}

    record Control(ControlRecord record) implements Item {}

    private final Map<Integer, String> topics = new HashMap<>();

    Records(@Nullable Base base) throws IOException {
        Snapshot.parseFrom(new BaseState(base).brokerState()).getRecordsList().forEach(this::learn);
    }

    /** Null if the log has not named the topic so far. */
    @Nullable
    String topic(int id) {
        return topics.get(id);
    }

    List<Item> of(ByteBuffer entry) {
        long start = Entry.ref(entry).position();
        List<Item> items = new ArrayList<>();
        Entry.visit(entry, new Entry.Visitor() {
            @Override
            public void batch(int topicId, int queue, IndexItem item) {
                items.add(new Messages(Kind.MESSAGE, topicId, queue, item, 0, bytesOf(item)));
            }

            @Override
            public void carried(int topicId, int queue, IndexItem item) {
                items.add(new Messages(Kind.CARRIED, topicId, queue, item, 0, bytesOf(item)));
            }

            @Override
            public void held(int topicId, int queue, IndexItem item, long dueMillis) {
                items.add(new Messages(Kind.HELD, topicId, queue, item, dueMillis, bytesOf(item)));
            }

            @Override
            public void control(ByteBuffer bytes) {
                ControlRecord record = ShardState.parse(bytes);
                learn(record);
                items.add(new Control(record));
            }

            private ByteBuffer bytesOf(IndexItem item) {
                return entry.slice(
                        (int) (item.position() - start) + Entry.BATCH_HEADER_BYTES,
                        item.length() - Entry.BATCH_HEADER_BYTES);
            }
        });
        return items;
    }

    private void learn(ControlRecord record) {
        for (Definition definition : record.getCatalog().getDefinitionsList()) {
            if (definition.hasTopic()) {
                topics.put(definition.getTopic().getId(), definition.getTopic().getName());
            }
        }
    }
}
