package dev.furrow.client.admin;

import dev.furrow.api.Catalog;
import dev.furrow.api.Limits;
import dev.furrow.api.Placement;
import dev.furrow.client.Admin;
import dev.furrow.client.ClusterStatus;
import dev.furrow.client.FurrowException;
import dev.furrow.client.GroupDetail;
import dev.furrow.client.GroupInfo;
import dev.furrow.client.TopicDetail;
import dev.furrow.client.TopicInfo;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.client.cluster.Lookup;
import dev.furrow.client.read.Offsets;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.CreateGroupRequest;
import dev.furrow.v1.CreateTopicRequest;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.Group;
import dev.furrow.v1.Topic;
import dev.furrow.v1.UpdateGroupRequest;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.List;

/** Each change carries a token or an id, so that the call can be repeated on a new leader. */
public final class ClusterAdmin implements Admin {
    private final Cluster cluster;
    private final Lookup lookup;

    public ClusterAdmin(Cluster cluster) {
        this.cluster = cluster;
        lookup = cluster.lookup();
    }

    @Override
    public TopicInfo createTopic(String name) {
        return create(CreateTopicRequest.newBuilder(), name);
    }

    @Override
    public TopicInfo createTopic(String name, int queues) {
        Checks.require(
                queues >= 1 && queues <= Limits.QUEUES_PER_TOPIC,
                "a topic must have from 1 to " + Limits.QUEUES_PER_TOPIC + " queues");
        return create(CreateTopicRequest.newBuilder().setQueues(queues), name);
    }

    private TopicInfo create(CreateTopicRequest.Builder request, String name) {
        request.setName(Checks.name("topic", name)).setToken(Cluster.newId());
        return info(change(AdminGrpc.getCreateTopicMethod(), request.build()));
    }

    @Override
    public List<TopicInfo> topics() {
        lookup.refresh();
        return cluster.directory().read(Catalog::topics).value().stream()
                .map(ClusterAdmin::info)
                .toList();
    }

    @Override
    public TopicDetail topic(String name) {
        Directory.Stamped<Topic> found = currentTopic(name);
        Topic topic = found.value();
        return new TopicDetail(
                info(topic),
                Offsets.at(cluster, found, Offsets.shardsOf(topic), Long.MAX_VALUE).stream()
                        .map(queue -> new TopicDetail.Queue(
                                queue.getQueue(), Placement.shardOf(topic, queue.getQueue()), queue.getEnd()))
                        .toList());
    }

    @Override
    public void deleteTopic(String name) {
        change(
                AdminGrpc.getDeleteTopicMethod(),
                deletion(name, currentTopic(name).value().getId()));
    }

    @Override
    public GroupInfo createGroup(String name) {
        return create(CreateGroupRequest.newBuilder(), name);
    }

    @Override
    public GroupInfo createGroup(String name, Duration backoff) {
        return create(CreateGroupRequest.newBuilder().setBackoff(backoff(backoff)), name);
    }

    private GroupInfo create(CreateGroupRequest.Builder request, String name) {
        request.setName(Checks.name("group", name)).setToken(Cluster.newId());
        return info(change(AdminGrpc.getCreateGroupMethod(), request.build()));
    }

    @Override
    public GroupInfo updateGroup(String name, Duration backoff) {
        UpdateGroupRequest request = UpdateGroupRequest.newBuilder()
                .setBackoff(backoff(backoff))
                .setName(lookup.group(name).value().getName())
                .build();
        return info(change(AdminGrpc.getUpdateGroupMethod(), request));
    }

    @Override
    public List<GroupInfo> groups() {
        lookup.refresh();
        return cluster.directory().read(Catalog::groups).value().stream()
                .map(ClusterAdmin::info)
                .toList();
    }

    @Override
    public GroupDetail group(String name) {
        Directory.Stamped<Group> group = currentGroup(name);
        return new GroupDetail(info(group.value()), Progress.of(cluster, group));
    }

    @Override
    public void deleteGroup(String name) {
        change(
                AdminGrpc.getDeleteGroupMethod(),
                deletion(name, currentGroup(name).value().getId()));
    }

    @Override
    public ClusterStatus clusterStatus() {
        return Survey.of(cluster);
    }

    private Directory.Stamped<Topic> currentTopic(String name) {
        Checks.name("topic", name);
        lookup.refresh();
        return lookup.topic(name);
    }

    private Directory.Stamped<Group> currentGroup(String name) {
        Checks.name("group", name);
        lookup.refresh();
        return lookup.group(name);
    }

    /** Makes a change, which this connection's next call already sees. */
    private <Q, R> R change(MethodDescriptor<Q, R> method, Q request) {
        R response = lookup.callCatalogShard(method, request);
        try {
            lookup.refresh();
        } catch (FurrowException e) {
            // The change is made all the same, and the routes will bring it.
        }
        return response;
    }

    private static DeleteRequest deletion(String name, int id) {
        return DeleteRequest.newBuilder().setName(name).setId(id).build();
    }

    private static com.google.protobuf.Duration backoff(Duration backoff) {
        Checks.within("a back-off", backoff, Duration.ZERO, Limits.BACKOFF_MAX);
        return com.google.protobuf.Duration.newBuilder()
                .setSeconds(backoff.toSeconds())
                .setNanos(backoff.toNanosPart())
                .build();
    }

    private static TopicInfo info(Topic topic) {
        return new TopicInfo(topic.getName(), topic.getQueues(), List.copyOf(topic.getShardsList()));
    }

    private static GroupInfo info(Group group) {
        return new GroupInfo(
                group.getName(),
                Duration.ofSeconds(
                        group.getBackoff().getSeconds(), group.getBackoff().getNanos()));
    }
}
