package dev.furrow.client.admin;

import dev.furrow.api.Catalog;
import dev.furrow.api.Placement;
import dev.furrow.client.GroupDetail;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.client.read.Offsets;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.Group;
import dev.furrow.v1.ProgressRequest;
import dev.furrow.v1.ProgressResponse;
import dev.furrow.v1.QueueProgress;
import dev.furrow.v1.SubscriptionProgress;
import dev.furrow.v1.Topic;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Gathers a group's progress from every shard that holds a queue. */
final class Progress {
    private Progress() {}

    static GroupDetail of(Cluster cluster, Directory.Stamped<Group> group) {
        ProgressRequest request = ProgressRequest.newBuilder()
                .setCatalog(group.stamp())
                .setGroupId(group.value().getId())
                .build();
        List<Topic> topics = cluster.directory().read(Catalog::topics).value();
        List<ProgressResponse> answers =
                cluster.callAll(Offsets.shardsOf(topics), AdminGrpc.getGetProgressMethod(), request);
        Map<Integer, List<SubscriptionProgress>> byTopic = answers.stream()
                .flatMap(answer -> answer.getSubscriptionsList().stream())
                .collect(Collectors.groupingBy(SubscriptionProgress::getTopicId));
        List<GroupDetail.Subscription> subscriptions = topics.stream()
                .filter(topic -> byTopic.containsKey(topic.getId()))
                .map(topic -> merge(topic, byTopic.getOrDefault(topic.getId(), List.of())))
                .toList();
        return new GroupDetail(
                Definitions.info(group.value()),
                subscriptions,
                answers.stream().mapToLong(ProgressResponse::getDead).sum());
    }

    private static GroupDetail.Subscription merge(Topic topic, List<SubscriptionProgress> shards) {
        return new GroupDetail.Subscription(
                topic.getName(),
                // A consumer is on every shard, so a sum would count it several times.
                shards.stream()
                        .mapToInt(SubscriptionProgress::getConsumers)
                        .max()
                        .orElse(0),
                shards.stream().anyMatch(SubscriptionProgress::getAtCap),
                shards.stream()
                        .flatMap(shard -> shard.getQueuesList().stream())
                        .sorted(Comparator.comparingInt(QueueProgress::getQueue))
                        .map(queue -> new GroupDetail.Queue(
                                queue.getQueue(),
                                Placement.shardOf(topic, queue.getQueue()),
                                queue.getFloor(),
                                queue.getEnd(),
                                queue.getReady(),
                                queue.getLeased(),
                                queue.getRetrying(),
                                queue.hasOldestAgeMillis()
                                        ? Optional.of(Duration.ofMillis(queue.getOldestAgeMillis()))
                                        : Optional.empty()))
                        .toList(),
                List.copyOf(shards.get(0).getFilter().getTagsList()),
                shards.get(0).getFilter().getSql(),
                shards.stream().mapToLong(SubscriptionProgress::getDropped).sum());
    }
}
