package dev.furrow.client.read;

import dev.furrow.api.Placement;
import dev.furrow.client.From;
import dev.furrow.client.Reader;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.client.cluster.Handles;
import dev.furrow.v1.QueueOffsets;
import dev.furrow.v1.Topic;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;

/** Builds readers. */
public final class ReaderSettings implements Reader.Builder {
    private final Cluster cluster;
    private final Handles handles;
    private final String name;
    private OptionalInt only = OptionalInt.empty();
    private From start = From.earliest();
    private boolean follow;

    public ReaderSettings(Cluster cluster, Handles handles, String name) {
        this.cluster = cluster;
        this.handles = handles;
        this.name = name;
    }

    @Override
    public Reader.Builder queue(int queue) {
        only = OptionalInt.of(queue);
        return this;
    }

    @Override
    public Reader.Builder from(From start) {
        this.start = start;
        return this;
    }

    @Override
    public Reader.Builder follow(boolean follow) {
        this.follow = follow;
        return this;
    }

    @Override
    public Reader open() {
        Directory.Stamped<Topic> found = cluster.lookup().topic(name);
        Topic topic = found.value();
        List<Integer> shards = Offsets.shardsOf(topic);
        if (only.isPresent()) {
            Checks.queue(topic, only.getAsInt());
            shards = List.of(Placement.shardOf(topic, only.getAsInt()));
        }
        Map<Integer, ShardCursor> cursors = new TreeMap<>();
        for (QueueOffsets queue : Offsets.at(cluster, found, shards, start.timeMillis())) {
            long first = Math.max(queue.getOffset(), start.startOffset().orElse(0));
            long end = follow ? Long.MAX_VALUE : queue.getEnd();
            if (first < end && only.orElse(queue.getQueue()) == queue.getQueue()) {
                cursors.computeIfAbsent(
                                Placement.shardOf(topic, queue.getQueue()),
                                shard -> new ShardCursor(cluster, found, shard))
                        .include(queue.getQueue(), Math.min(first, queue.getEnd()), first, end);
            }
        }
        TopicReader reader = new TopicReader(handles, List.copyOf(cursors.values()));
        handles.add(reader, reader::start);
        return reader;
    }
}
