package dev.furrow.client.admin;

import dev.furrow.api.Catalog;
import dev.furrow.api.Placement;
import dev.furrow.client.From;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.read.Offsets;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.Group;
import dev.furrow.v1.RedriveRequest;
import dev.furrow.v1.RedriveResponse;
import dev.furrow.v1.SeekRequest;
import dev.furrow.v1.Topic;
import java.util.List;
import java.util.OptionalInt;

/** Changes a group's progress, shard by shard. After a failure some shards may be done, and a repeat does the rest. */
final class Steering {
    private Steering() {}

    static void seek(Cluster cluster, String groupName, String topicName, OptionalInt queue, From to) {
        Group group = cluster.lookup().currentGroup(groupName).value();
        Directory.Stamped<Topic> topic = cluster.lookup().topic(topicName);
        SeekRequest.Builder request = SeekRequest.newBuilder()
                .setCatalog(topic.stamp())
                .setGroupId(group.getId())
                .setTopicId(topic.value().getId())
                .setTimeMillis(to.timeMillis());
        to.startOffset().ifPresent(request::setOffset);
        List<Integer> shards = Offsets.shardsOf(topic.value());
        if (queue.isPresent()) {
            Checks.queue(topic.value(), queue.getAsInt());
            request.setQueue(queue.getAsInt());
            shards = List.of(Placement.shardOf(topic.value(), queue.getAsInt()));
        }
        cluster.callAll(shards, AdminGrpc.getSeekMethod(), request.build());
    }

    static long redrive(Cluster cluster, Directory.Stamped<Group> group) {
        long count = 0;
        for (int shard :
                Offsets.shardsOf(cluster.directory().read(Catalog::topics).value())) {
            RedriveRequest.Builder request = RedriveRequest.newBuilder()
                    .setCatalog(group.stamp())
                    .setGroupId(group.value().getId());
            RedriveResponse response;
            do {
                response = Futures.await(cluster.call(shard, AdminGrpc.getRedriveMethod(), request.build()));
                request.setUntilOffset(response.getUntilOffset());
                count += response.getCount();
            } while (response.getMore());
        }
        return count;
    }
}
