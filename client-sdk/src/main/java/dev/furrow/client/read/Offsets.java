package dev.furrow.client.read;

import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.OffsetsRequest;
import dev.furrow.v1.QueueOffsets;
import dev.furrow.v1.Topic;
import java.util.Comparator;
import java.util.List;

/** Asks shards where a topic's queues stand. */
public final class Offsets {
    private Offsets() {}

    /** The shards that hold a queue of {@code topic}. */
    public static List<Integer> shardsOf(Topic topic) {
        return topic.getShardsList().stream()
                .limit(topic.getQueues())
                .distinct()
                .toList();
    }

    /** The shards that hold a queue of any of {@code topics}. */
    public static List<Integer> shardsOf(List<Topic> topics) {
        return topics.stream()
                .flatMap(topic -> shardsOf(topic).stream())
                .distinct()
                .toList();
    }

    /** For each queue on {@code shards}, in order: its end, and its first offset at or after the time. Blocks. */
    public static List<QueueOffsets> at(
            Cluster cluster, Directory.Stamped<Topic> topic, List<Integer> shards, long timeMillis) {
        OffsetsRequest request = OffsetsRequest.newBuilder()
                .setCatalog(topic.stamp())
                .setTopicId(topic.value().getId())
                .setTimeMillis(timeMillis)
                .build();
        return cluster.callAll(shards, BrokerGrpc.getGetOffsetsMethod(), request).stream()
                .flatMap(answer -> answer.getQueuesList().stream())
                .sorted(Comparator.comparingInt(QueueOffsets::getQueue))
                .toList();
    }
}
