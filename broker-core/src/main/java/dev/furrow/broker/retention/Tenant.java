package dev.furrow.broker.retention;

import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.EndedHold;
import dev.furrow.broker.v1.EndedHolds;
import dev.furrow.broker.v1.IdempotencyKey;
import dev.furrow.broker.v1.IdempotencyKeys;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.IndexItem;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** A record that may keep its part of the log from being freed. Other control records live on in the base. */
sealed interface Tenant {
    record Messages(int topicId, int queue, IndexItem item) implements Tenant {
        @Override
        public int bytes() {
            return item.length();
        }
    }

    record Held(int topicId, int queue, IndexItem item, long dueMillis) implements Tenant {
        @Override
        public int bytes() {
            return item.length();
        }
    }

    /**
     * Idempotency keys and the outcomes of holds, which are too many for a base and lapse with time.
     *
     * @param topicId 0 for an outcome
     * @param record has this one key or outcome
     */
    record Lapsing(int topicId, long timeMillis, ControlRecord record) implements Tenant {
        @Override
        public int bytes() {
            return record.getSerializedSize();
        }
    }

    int bytes();

    /** Gives the tenants of an intact entry. */
    static void forEach(ByteBuffer entry, Consumer<Tenant> action) {
        Entry.visit(entry, new Entry.Visitor() {
            @Override
            public void batch(int topicId, int queue, IndexItem item) {
                action.accept(new Messages(topicId, queue, item));
            }

            @Override
            public void carried(int topicId, int queue, IndexItem item) {
                batch(topicId, queue, item);
            }

            @Override
            public void held(int topicId, int queue, IndexItem item, long dueMillis) {
                action.accept(new Held(topicId, queue, item, dueMillis));
            }

            @Override
            public void control(ByteBuffer bytes) {
                ControlRecord record = ShardState.parse(bytes);
                for (IdempotencyKey key : record.getKeys().getKeysList()) {
                    ControlRecord.Builder alone = ControlRecord.newBuilder()
                            .setKeys(IdempotencyKeys.newBuilder().addKeys(key));
                    action.accept(
                            new Lapsing(key.getTopicId(), key.getOriginal().getTimeMillis(), alone.build()));
                }
                for (EndedHold ended : record.getEnded().getHoldsList()) {
                    if (ended.hasOutcome()) {
                        ControlRecord.Builder alone = ControlRecord.newBuilder()
                                .setEnded(EndedHolds.newBuilder().addHolds(ended));
                        action.accept(new Lapsing(0, ended.getOutcome().getTimeMillis(), alone.build()));
                    }
                }
            }
        });
    }
}
