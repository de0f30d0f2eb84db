package dev.furrow.client.read;

import dev.furrow.client.StoredMessage;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.client.cluster.Futures;
import dev.furrow.rpc.BulkMethods;
import dev.furrow.v1.QueueOffset;
import dev.furrow.v1.ReadRequest;
import dev.furrow.v1.ReadResponse;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Where a reader stands in one shard's queues, and its one open {@code Read} there. */
final class ShardCursor {
    private static final Duration WAIT = Duration.ofSeconds(10);

    private final Cluster cluster;
    private final Directory.Stamped<Topic> topic;
    private final int shard;
    /** The queues with something left to read, the one that was served longest ago first. */
    private final Map<Integer, Range> queues = new LinkedHashMap<>();

    private volatile CompletableFuture<ReadResponse> reading = new CompletableFuture<>();

    /** {@code next} is below {@code first} only while a followed queue has yet to grow to the offset that was asked for. */
    private record Range(long next, long first, long end) {}

    ShardCursor(Cluster cluster, Directory.Stamped<Topic> topic, int shard) {
        this.cluster = cluster;
        this.topic = topic;
        this.shard = shard;
    }

    void include(int queue, long next, long first, long end) {
        queues.put(queue, new Range(next, first, end));
    }

    boolean isDone() {
        return queues.isEmpty();
    }

    /** Asks for the next messages, and runs {@code answered} when {@link #take} will not block. */
    void fetch(Runnable answered) {
        ReadRequest.Builder request = ReadRequest.newBuilder()
                .setCatalog(topic.stamp())
                .setTopicId(topic.value().getId())
                .setWaitMillis((int) WAIT.toMillis());
        queues.forEach((queue, range) ->
                request.addFrom(QueueOffset.newBuilder().setQueue(queue).setOffset(range.next())));
        reading = cluster.call(shard, BulkMethods.READ, request.build(), WAIT);
        Futures.after(reading, answered);
    }

    /** Moves past the messages that the last fetch brought, and returns them. */
    List<StoredMessage> take() {
        List<Slice> slices = Futures.await(reading).getSlicesList();
        List<StoredMessage> messages =
                new ArrayList<>(slices.stream().mapToInt(Slice::getCount).sum());
        for (Slice slice : slices) {
            Range range = queues.remove(slice.getQueue());
            if (range != null) {
                StoredSlice stored = new StoredSlice(topic.value().getName(), slice);
                long next = Math.min(range.end(), slice.getOffset() + slice.getCount());
                for (long offset = Math.max(range.first(), slice.getOffset()); offset < next; offset++) {
                    messages.add(new SliceMessage(stored, (int) (offset - slice.getOffset())));
                }
                if (next < range.end()) {
                    include(slice.getQueue(), next, range.first(), range.end());
                }
            }
        }
        return messages;
    }

    void cancel() {
        reading.cancel(false);
    }
}
