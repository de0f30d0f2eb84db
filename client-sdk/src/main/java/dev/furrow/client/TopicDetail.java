package dev.furrow.client;

import java.util.List;

/** A topic and its queues, in order. */
public record TopicDetail(TopicInfo topic, List<Queue> queues) {
    /** {@code end} is the offset that the queue's next message will get. */
    public record Queue(int queue, int shard, long end) {}

    /** How many messages have been sent to the topic. */
    public long messages() {
        return queues.stream().mapToLong(Queue::end).sum();
    }
}
