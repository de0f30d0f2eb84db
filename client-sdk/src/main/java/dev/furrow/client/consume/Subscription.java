package dev.furrow.client.consume;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.furrow.api.Catalog;
import dev.furrow.client.cluster.Directory;
import dev.furrow.client.cluster.Lookup;
import dev.furrow.client.read.Offsets;
import dev.furrow.v1.Group;
import dev.furrow.v1.Ordering;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Subscribe;
import dev.furrow.v1.Topic;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Who consumes what, as the brokers are told, with the names behind the ids and the shards to ask. */
record Subscription(
        String group, boolean ordered, Subscribe request, Map<Integer, String> topics, List<Integer> shards) {
    /** Completes {@code request} with the ids. */
    static Subscription of(Catalog catalog, String name, Set<String> names, Subscribe.Builder request) {
        List<Topic> topics =
                names.stream().map(topic -> Lookup.topicIn(catalog, topic)).toList();
        Group group = Lookup.groupIn(catalog, name);
        return new Subscription(
                name,
                isOrdered(group),
                request.setCatalog(catalog.stamp())
                        .setGroupId(group.getId())
                        .addAllTopicIds(Lists.transform(topics, Topic::getId))
                        .build(),
                topics.stream().collect(Collectors.toMap(Topic::getId, Topic::getName)),
                Offsets.shardsOf(topics));
    }

    /** The same by today's catalog: a group's ordering can change, and a dead-letter topic can gain shards. */
    Subscription updated(Directory directory) {
        return directory.stamp().equals(request.getCatalog())
                ? this
                : directory.read(this::in).value();
    }

    private Subscription in(Catalog catalog) {
        Group now = catalog.group(request.getGroupId());
        if (now == null
                || catalog.stamp().getClusterId() != request.getCatalog().getClusterId()) {
            return this;
        }
        List<Topic> current = topics.keySet().stream()
                .map(catalog::topic)
                .filter(Objects::nonNull)
                .toList();
        return new Subscription(
                group,
                isOrdered(now),
                request.toBuilder().setCatalog(catalog.stamp()).build(),
                topics,
                Offsets.shardsOf(current));
    }

    private static boolean isOrdered(Group group) {
        return group.getOrdering() != Ordering.ORDERING_NONE;
    }

    long leaseNanos() {
        return TimeUnit.MILLISECONDS.toNanos(request.getLeaseMillis());
    }

    String topicOf(Slice slice) {
        return requireNonNull(topics.get(slice.getTopicId()), "a slice of a topic that was not asked for");
    }
}
