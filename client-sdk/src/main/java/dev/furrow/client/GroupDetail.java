package dev.furrow.client;

import java.util.List;

/** A group and its progress on all shards, in order of topic. */
public record GroupDetail(GroupInfo group, List<Subscription> subscriptions) {
    /**
     * The group's progress in one topic.
     *
     * @param consumers the listeners and waiting receives on the shard that has most
     * @param atCap whether new messages wait on some shard, because too many separate ranges are unsettled
     */
    public record Subscription(String topic, int consumers, boolean atCap, List<Queue> queues) {
        public long ready() {
            return queues.stream().mapToLong(Queue::ready).sum();
        }

        public long leased() {
            return queues.stream().mapToLong(Queue::leased).sum();
        }

        public long retrying() {
            return queues.stream().mapToLong(Queue::retrying).sum();
        }
    }

    /**
     * The group's progress in one queue.
     *
     * @param floor every message below this offset is acked
     * @param end the offset that the queue's next message will get
     * @param ready messages that a consumer could receive now
     * @param retrying failed messages that wait for their next attempt
     */
    public record Queue(int queue, int shard, long floor, long end, long ready, long leased, long retrying) {}
}
