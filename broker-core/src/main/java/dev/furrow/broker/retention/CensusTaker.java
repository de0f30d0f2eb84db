package dev.furrow.broker.retention;

import dev.furrow.broker.state.Holds;
import dev.furrow.broker.v1.Census;
import java.util.HashMap;
import java.util.Map;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Sums up the tenants of a stretch, so that it can be judged again and again without being read. */
final class CensusTaker {
    private record QueueName(int topicId, int queue) {}

    private static final class HeldNumbers {
        final Roaring64NavigableMap numbers = new Roaring64NavigableMap();
        long bytes;
    }

    private final Map<QueueName, Census.Extent.Builder> queues = new HashMap<>();
    private final Map<Integer, Census.Extent.Builder> lapsing = new HashMap<>();
    private final Map<Integer, HeldNumbers> held = new HashMap<>();

    void add(Tenant tenant) {
        if (tenant instanceof Tenant.Messages it) {
            Census.Extent.Builder extent = queues.computeIfAbsent(
                    new QueueName(it.topicId(), it.queue()),
                    name -> empty(name.topicId).setQueue(name.queue));
            widen(extent, it.item().offset(), it.item().endOffset(), it.bytes());
        } else if (tenant instanceof Tenant.Held it) {
            HeldNumbers ofTopic = held.computeIfAbsent(it.topicId(), id -> new HeldNumbers());
            ofTopic.numbers.addLong(it.item().offset());
            ofTopic.bytes += it.bytes();
        } else if (tenant instanceof Tenant.Lapsing it) {
            Census.Extent.Builder extent = lapsing.computeIfAbsent(it.topicId(), CensusTaker::empty);
            widen(extent, it.timeMillis(), it.timeMillis() + 1, it.bytes());
        }
    }

    Census census() {
        Census.Builder census = Census.newBuilder();
        queues.values().forEach(census::addQueues);
        lapsing.values().forEach(census::addLapsing);
        held.forEach((topicId, ofTopic) -> census.addHeld(Census.Held.newBuilder()
                .setTopicId(topicId)
                .setNumbers(Holds.encode(ofTopic.numbers))
                .setBytes(ofTopic.bytes)));
        return census.build();
    }

    private static Census.Extent.Builder empty(int topicId) {
        return Census.Extent.newBuilder().setTopicId(topicId).setFrom(Long.MAX_VALUE);
    }

    private static void widen(Census.Extent.Builder extent, long from, long to, long bytes) {
        extent.setFrom(Math.min(from, extent.getFrom()))
                .setTo(Math.max(to, extent.getTo()))
                .setBytes(extent.getBytes() + bytes);
    }
}
