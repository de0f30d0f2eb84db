package dev.furrow.client;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A group and its progress on all shards, in order of topic.
 *
 * @param dead its dead letters that it has neither redriven nor acked
 */
public record GroupDetail(GroupInfo group, List<Subscription> subscriptions, long dead) {
    /**
     * The group's progress in one topic.
     *
     * @param consumers the listeners and waiting receives on the shard that has most
     * @param atCap whether new messages wait on some shard, because too many separate ranges are unsettled
     * @param tags with {@code where}, the filter; each is empty when it lets everything pass
     * @param dropped messages that the topic's retention size removed before the group had acked them
     */
    public record Subscription(
            String topic,
            int consumers,
            boolean atCap,
            List<Queue> queues,
            List<String> tags,
            String where,
            long dropped) {
        public long ready() {
            return queues.stream().mapToLong(Queue::ready).sum();
        }

        public long leased() {
            return queues.stream().mapToLong(Queue::leased).sum();
        }

        public long retrying() {
            return queues.stream().mapToLong(Queue::retrying).sum();
        }

        public Optional<Duration> oldestAge() {
            return queues.stream().flatMap(queue -> queue.oldestAge().stream()).max(Duration::compareTo);
        }
    }

    /**
     * The group's progress in one queue.
     *
     * @param floor every message below this offset is acked
     * @param end the offset that the queue's next message will get
     * @param ready unacked messages that are neither leased nor retrying, also those that the filter has yet to see
     * @param retrying failed messages that wait for their next attempt
     * @param oldestAge how long ago the oldest unacked message was stored, by the broker's clock
     */
    public record Queue(
            int queue,
            int shard,
            long floor,
            long end,
            long ready,
            long leased,
            long retrying,
            Optional<Duration> oldestAge) {}
}
