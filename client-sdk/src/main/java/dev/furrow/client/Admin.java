package dev.furrow.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Changes and describes a cluster. A call blocks unless it returns a future, and a failover in the middle of one does
 * no harm.
 */
public interface Admin {
    /** Creates a topic with one queue on each shard. */
    default TopicInfo createTopic(String name) {
        return createTopic(name, TopicSettings.of());
    }

    default TopicInfo createTopic(String name, int queues) {
        return createTopic(name, TopicSettings.of().queues(queues));
    }

    /** Fails with ALREADY_EXISTS if the name is taken. */
    TopicInfo createTopic(String name, TopicSettings settings);

    default TopicInfo ensureTopic(String name) {
        return ensureTopic(name, TopicSettings.of());
    }

    /**
     * Creates a topic unless it exists, as an application does at each start. An existing one keeps its retention, and
     * is ALREADY_EXISTS if its queues or idempotency window differ from those that are given.
     */
    TopicInfo ensureTopic(String name, TopicSettings settings);

    /** Changes a topic's retention, also for the messages that it already has. */
    TopicInfo updateTopic(String name, TopicSettings settings);

    /** In order of name, with the groups' dead-letter topics. */
    List<TopicInfo> topics();

    TopicDetail topic(String name);

    /** The definition as it was last pushed to this connection. It asks a shard only about a name that is new, and never blocks. */
    CompletableFuture<TopicInfo> topicInfo(String name);

    /** Drops the topic's messages and every group's progress in it. */
    void deleteTopic(String name);

    default GroupInfo createGroup(String name) {
        return createGroup(name, GroupSettings.of());
    }

    /** Fails with ALREADY_EXISTS if the name is taken. */
    GroupInfo createGroup(String name, GroupSettings settings);

    /**
     * Creates a group unless it exists. An existing one keeps its attempts and back-off, and is ALREADY_EXISTS if its
     * ordering differs from one that is given.
     */
    GroupInfo ensureGroup(String name, GroupSettings settings);

    GroupInfo updateGroup(String name, GroupSettings settings);

    /** Stops leasing messages to the group. What its consumers already have can still be settled. */
    GroupInfo pause(String group);

    GroupInfo resume(String group);

    /** Moves the group in every topic that it has subscribed to, and returns their names. */
    List<String> seek(String group, From to);

    /** Moves the group in one topic, while its consumers run. Running leases and retries end. */
    void seek(String group, String topic, From to);

    void seek(String group, String topic, int queue, From to);

    /** Returns the group's dead letters to it, and to no other group, with no attempt used. Says how many. */
    long redrive(String group);

    /** In order of name. */
    List<GroupInfo> groups();

    GroupDetail group(String name);

    /** As {@link #topicInfo}. */
    CompletableFuture<GroupInfo> groupInfo(String name);

    /** Drops the group's progress in every topic. */
    void deleteGroup(String name);

    /** Counts the messages of all topics and groups at once, in a few calls to each shard. */
    Totals totals();

    /** Finds up to 100 messages that have this as their key or as a lookup key. */
    default Found findByKey(String topic, String key) {
        return findByKey(topic, key, 100);
    }

    /** {@code limit} is at most 10,000. Each shard also stops at about 4 MiB. */
    Found findByKey(String topic, String key, int limit);

    Found findById(String topic, String id);

    /** The undecided transactions, oldest first, fetched as the stream is read. Decide on them by their handles. */
    Stream<OpenTransaction> transactions();

    Stream<OpenTransaction> transactions(String topic);

    /** Asks every known broker about itself. It never waits for a leader. */
    ClusterStatus clusterStatus();

    /**
     * Makes a running broker a member of a shard, and returns the members. It waits, however long that takes, until the
     * broker has copied the log and votes.
     *
     * @param address where the shard's brokers reach its gRPC port, as {@code host:port}
     */
    List<String> addBroker(int shard, String name, String address);

    /** Takes a broker out of its shard, whether it runs or not, and returns the members that are left. */
    List<String> removeBroker(String name);

    /** Makes a broker the leader of its shard. Sends wait for a moment, and none fails. */
    void transferLeader(String name);
}
