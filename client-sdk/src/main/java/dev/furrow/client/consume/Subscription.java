package dev.furrow.client.consume;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.furrow.api.Catalog;
import dev.furrow.client.cluster.Lookup;
import dev.furrow.client.read.Offsets;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Subscribe;
import dev.furrow.v1.Topic;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Who consumes what, as the brokers are told, with the names behind the ids and the shards to ask. */
record Subscription(String group, Subscribe request, Map<Integer, String> topics, List<Integer> shards) {
    static Subscription of(Catalog catalog, String group, Set<String> names, long startMillis, int leaseMillis) {
        List<Topic> topics =
                names.stream().map(name -> Lookup.topicIn(catalog, name)).toList();
        return new Subscription(
                group,
                Subscribe.newBuilder()
                        .setCatalog(catalog.stamp())
                        .setGroupId(Lookup.groupIn(catalog, group).getId())
                        .addAllTopicIds(Lists.transform(topics, Topic::getId))
                        .setStartMillis(startMillis)
                        .setLeaseMillis(leaseMillis)
                        .build(),
                topics.stream().collect(Collectors.toMap(Topic::getId, Topic::getName)),
                topics.stream()
                        .flatMap(topic -> Offsets.shardsOf(topic).stream())
                        .distinct()
                        .toList());
    }

    String topicOf(Slice slice) {
        return requireNonNull(topics.get(slice.getTopicId()), "a slice of a topic that was not asked for");
    }
}
