package dev.furrow.client;

import java.util.List;

/** A topic and its queues, in order. */
public record TopicDetail(TopicInfo topic, List<Queue> queues) {
    /** It holds the offsets from {@code start} up to {@code end}, which its next message will get. */
    public record Queue(int queue, int shard, long start, long end, long bytes) {}

    /** How many messages the topic holds. */
    public long messages() {
        return queues.stream().mapToLong(queue -> queue.end - queue.start).sum();
    }

    /** What they take in the log. */
    public long bytes() {
        return queues.stream().mapToLong(Queue::bytes).sum();
    }
}
