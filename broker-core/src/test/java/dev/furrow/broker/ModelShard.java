package dev.furrow.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.v1.Hold;
import dev.furrow.v1.Original;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.Remark;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a shard's queues and holds should contain, kept in the simplest way. */
final class ModelShard {
    record QueueId(int topic, int queue) {}

    record Stored(QueueId queue, long offset, TestMessage message, long timeMillis) {}

    /** The first message that a topic took with an idempotency key, and what its sender was told. */
    record First(Original original, long offset, Hold hold) {}

    /** A held message is open until it is stored or dropped. */
    static final class Held {
        final Hold hold;
        final QueueId queue;
        final TestMessage message;
        Stored stored;
        boolean dropped;

        Held(Hold hold, QueueId queue, TestMessage message) {
            this.hold = hold;
            this.queue = queue;
            this.message = message;
        }

        boolean isOpen() {
            return stored == null && !dropped;
        }

        boolean isTransaction() {
            return hold.getDueMillis() == 0;
        }
    }

    /** No two moments of a run are exactly this far apart. */
    static final int WINDOW_MILLIS = 20_025;

    final Map<QueueId, List<Stored>> queues = new LinkedHashMap<>();
    /** In order of sending. */
    final List<Held> held = new ArrayList<>();

    final List<ModelGroup> groups = new ArrayList<>();

    private final TestClock clock;
    private final Map<List<Object>, First> firsts = new HashMap<>();

    ModelShard(TestClock clock) {
        this.clock = clock;
    }

    /** Takes one batch of a request, and checks what the broker said about it. */
    void send(QueueBatch.Builder batch, List<TestMessage> messages, long offset, Remark remark) {
        QueueId queue = new QueueId(batch.getTopicId(), batch.getQueue());
        List<Object> key = List.of(queue.topic, batch.getIdempotencyKey());
        First first = firsts.get(key);
        if (first != null && clock.millis() - first.original.getTimeMillis() < WINDOW_MILLIS) {
            assertThat(new First(remark.getOriginal(), offset, remark.getHold()))
                    .isEqualTo(first);
            return;
        }
        assertThat(remark.hasOriginal()).as("taken for a repeat").isFalse();
        if (batch.getHoldCase() == QueueBatch.HoldCase.HOLD_NOT_SET) {
            assertThat(offset).as("offset").isEqualTo(queues.get(queue).size());
            messages.forEach(message -> store(queue, message));
        } else {
            assertThat(offset).as("offset").isEqualTo(TestClient.HELD);
            assertThat(remark.getHold().getDueMillis())
                    .isEqualTo(
                            batch.hasDelayMillis()
                                    ? clock.millis() + batch.getDelayMillis()
                                    : batch.getDeliverAtMillis());
            held.add(new Held(remark.getHold(), queue, messages.get(0)));
        }
        if (!batch.getIdempotencyKey().isEmpty()) {
            Original original = Original.newBuilder()
                    .setId(messages.get(0).id())
                    .setQueue(queue.queue)
                    .setTimeMillis(clock.millis())
                    .build();
            firsts.put(key, new First(original, offset, remark.getHold()));
        }
    }

    /** Says whether the decision stands. */
    boolean resolve(Held it, boolean commit) {
        if (it.isOpen()) {
            it.dropped = !commit;
            it.stored = commit ? store(it.queue, it.message) : null;
        }
        return commit != it.dropped;
    }

    void onTime() {
        held.stream()
                .filter(it -> it.isOpen() && !it.isTransaction() && it.hold.getDueMillis() <= clock.millis())
                .sorted(Comparator.comparingLong(it -> it.hold.getDueMillis()))
                .forEachOrdered(it -> resolve(it, true));
        groups.forEach(ModelGroup::onTime);
    }

    List<Hold> undecided() {
        return held.stream()
                .filter(it -> it.isOpen() && it.isTransaction())
                .map(it -> it.hold)
                .toList();
    }

    private Stored store(QueueId queue, TestMessage message) {
        Stored stored = new Stored(queue, queues.get(queue).size(), message, clock.millis());
        queues.get(queue).add(stored);
        groups.forEach(group -> group.add(stored));
        return stored;
    }
}
