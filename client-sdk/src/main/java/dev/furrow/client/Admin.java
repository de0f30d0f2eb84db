package dev.furrow.client;

import java.time.Duration;
import java.util.List;

/** Changes and describes a cluster. Each call blocks, and a failover in the middle of one does no harm. */
public interface Admin {
    /** Creates a topic with one queue on each shard. */
    TopicInfo createTopic(String name);

    TopicInfo createTopic(String name, int queues);

    /** In order of name. */
    List<TopicInfo> topics();

    TopicDetail topic(String name);

    /** Drops the topic's messages and every group's progress in it. */
    void deleteTopic(String name);

    /** Creates a group with a back-off of one second. */
    GroupInfo createGroup(String name);

    /** {@code backoff} is the wait before a failed message's second attempt. It doubles with each attempt. */
    GroupInfo createGroup(String name, Duration backoff);

    GroupInfo updateGroup(String name, Duration backoff);

    /** In order of name. */
    List<GroupInfo> groups();

    GroupDetail group(String name);

    /** Drops the group's progress in every topic. */
    void deleteGroup(String name);

    /** Asks every known broker about itself. It never waits for a leader. */
    ClusterStatus clusterStatus();
}
