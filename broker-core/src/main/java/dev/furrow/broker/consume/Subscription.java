package dev.furrow.broker.consume;

import dev.furrow.api.Placement;
import dev.furrow.broker.state.Progress;
import dev.furrow.store.queue.LogicalQueues;
import dev.furrow.v1.SubscriptionProgress;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One group's work in one topic. Receivers take it from whichever queue has some, so there is nothing to rebalance.
 *
 * <p>Invariants: a queue with work is in {@code withWork} or, if all it has is new messages that the cap holds back, in
 * {@code heldBack}. A receiver is in {@code waiting}, or else has this subscription among its candidates.
 */
final class Subscription {
    /** How many messages may be delivered and unacked before new ones wait. It bounds the state that is kept. */
    static final long UNSETTLED_CAP = 1_000_000;

    final int groupId;
    final Topic topic;
    final Timers timers;
    final Set<Receiver> receivers = new HashSet<>();
    /** Messages that are ready again, leased or retrying. Its queues keep the count. */
    long unsettled;
    /** Whether the log is known to hold this subscription. */
    boolean committed;

    private final ProgressLog log;
    private final LogicalQueues index;
    /** By queue number. Null for the queues of other shards. */
    private final @Nullable QueueLeases[] byNumber;

    private final List<QueueLeases> queues = new ArrayList<>();
    private final Deque<QueueLeases> withWork = new ArrayDeque<>();
    private final Set<QueueLeases> heldBack = new HashSet<>();
    private final List<Receiver> waiting = new ArrayList<>();

    Subscription(
            int groupId,
            Topic topic,
            int shard,
            Map<Integer, Progress> progress,
            LogicalQueues index,
            Timers timers,
            ProgressLog log) {
        this.groupId = groupId;
        this.topic = topic;
        this.index = index;
        this.timers = timers;
        this.log = log;
        byNumber = new QueueLeases[topic.getQueues()];
        Placement.queuesOn(topic, shard).forEach(number -> {
            QueueLeases queue = new QueueLeases(this, index.queue(topic.getId(), number));
            byNumber[number] = queue;
            queues.add(queue);
            Progress committedProgress = progress.get(number);
            if (committedProgress != null) {
                queue.restore(committedProgress);
            }
            offer(queue);
        });
    }

    List<QueueLeases> queues() {
        return queues;
    }

    @Nullable
    QueueLeases queue(int number) {
        return number >= 0 && number < byNumber.length ? byNumber[number] : null;
    }

    /** Notes that a queue may have work, and wakes the receivers that wait for some, longest waiting first. */
    void offer(QueueLeases queue) {
        if (!queue.listed) {
            queue.listed = true;
            withWork.add(queue);
            for (Receiver receiver : waiting) {
                receiver.consider(this);
            }
            waiting.clear();
        }
    }

    /** Leases into the parcel until it is full, a run from each queue in turn. Says whether there was any work. */
    boolean lease(Parcel parcel, long lease, int millis) throws IOException {
        int before = parcel.pieces.size();
        while (!parcel.isFull() && !withWork.isEmpty()) {
            QueueLeases queue = withWork.remove();
            if (hasWork(queue)) {
                queue.lease(index, parcel, lease, millis);
            }
            queue.listed = hasWork(queue);
            if (queue.listed) {
                withWork.add(queue);
            } else if (queue.hasNewMessages()) {
                heldBack.add(queue);
            }
        }
        return parcel.pieces.size() > before;
    }

    /** Lets new messages flow again if acks have made room. */
    void afterAck() {
        if (!heldBack.isEmpty() && unsettled < UNSETTLED_CAP) {
            heldBack.forEach(this::offer);
            heldBack.clear();
        }
    }

    void await(Receiver receiver) {
        waiting.add(receiver);
    }

    void detach(Receiver receiver) {
        receivers.remove(receiver);
        waiting.remove(receiver);
    }

    void logSoon(QueueLeases queue, long from, long to) {
        log.soon(groupId, queue, from, to);
    }

    SubscriptionProgress progress() {
        SubscriptionProgress.Builder progress = SubscriptionProgress.newBuilder()
                .setTopicId(topic.getId())
                .setConsumers(receivers.size())
                .setAtCap(unsettled >= UNSETTLED_CAP);
        queues.forEach(queue -> progress.addQueues(queue.progress()));
        return progress.build();
    }

    private boolean hasWork(QueueLeases queue) {
        return queue.hasRedeliveries() || (queue.hasNewMessages() && unsettled < UNSETTLED_CAP);
    }
}
