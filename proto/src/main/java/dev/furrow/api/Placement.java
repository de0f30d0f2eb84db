package dev.furrow.api;

import dev.furrow.v1.Topic;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/** Which queue a key goes to, and which shard a queue lives on. Stored data depends on both, so they never change. */
public final class Placement {
    /** The shard whose log owns the catalog. */
    public static final int CATALOG_SHARD = 1;

    private Placement() {}

    public static int queueOf(Topic topic, byte[] key) {
        CRC32C hash = new CRC32C();
        hash.update(key);
        return (int) (hash.getValue() % topic.getQueues());
    }

    public static int shardOf(Topic topic, int queue) {
        return topic.getShards(queue % topic.getShardsCount());
    }

    public static boolean isOn(Topic topic, int queue, int shard) {
        return queue >= 0 && queue < topic.getQueues() && shardOf(topic, queue) == shard;
    }

    /** How many of a topic's queues live on a shard. */
    public static int countOn(Topic topic, int shard) {
        int first = topic.getShardsList().indexOf(shard);
        return first < 0 ? 0 : (topic.getQueues() - first + topic.getShardsCount() - 1) / topic.getShardsCount();
    }

    public static IntStream queuesOn(Topic topic, int shard) {
        return IntStream.range(0, topic.getQueues()).filter(queue -> shardOf(topic, queue) == shard);
    }
}
