package dev.furrow.broker.dispatch;

import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.HeldBatch;
import dev.furrow.store.log.IndexItem;
import dev.furrow.store.queue.Dispatch;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.v1.Hold;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Applies the log's records to the shard's state, and tells the leader's duties, if there are any. */
record Replay(ShardState state, Supplier<@Nullable Leader> leader, Runnable onCatalog) implements Dispatch.Listener {
    @Override
    public void onControl(ByteBuffer bytes) {
        ControlRecord record = ShardState.parse(bytes);
        state.apply(record);
        Leader current = leader.get();
        if (current != null) {
            current.duties.onRecord(record);
        }
        if (record.hasCatalog()) {
            onCatalog.run();
        }
    }

    @Override
    public void onKeptControl(ByteBuffer bytes) {
        state.reindex(ShardState.parse(bytes));
    }

    @Override
    public void onHeld(int topicId, int queue, IndexItem item, long dueMillis) {
        HeldBatch held = HeldBatch.newBuilder()
                .setHold(Hold.newBuilder().setNumber(item.offset()).setDueMillis(dueMillis))
                .setTopicId(topicId)
                .setQueue(queue)
                .setPosition(item.position())
                .setLength(item.length())
                .setWeight(item.weight())
                .setTimeMillis(item.timeMillis())
                .build();
        Leader current = leader.get();
        if (state.holds().add(held) && current != null) {
            current.duties.onHeld(held);
        }
    }

    @Override
    public void onMessages(LogicalQueue queue) {
        Leader current = leader.get();
        if (current != null) {
            current.duties.onMessages(queue);
        }
    }

    @Override
    public boolean isNeeded(int topicId, int queue, long from, long to) {
        return state.isNeeded(topicId, queue, from, to);
    }
}
