package dev.furrow.broker.consume;

import io.netty.util.collection.LongObjectHashMap;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The unacked messages of one queue, lined up by key. Keys are known by their 64-bit hashes: two that collide are
 * merely ordered together.
 *
 * <p>Invariant: each lane has one head, which alone may be leased.
 */
final class KeyLanes {
    private final LongObjectHashMap<Lane> byKey = new LongObjectHashMap<>();

    /** By {@link #spread} offset. */
    private final LongObjectHashMap<Lane> byHead = new LongObjectHashMap<>();

    private static final class Lane {
        final long key;
        /** Most lanes never have a second message. */
        @Nullable
        Deque<Long> behind;

        Lane(long key) {
            this.key = key;
        }
    }

    /** Lines a message up, and says whether it is the head of its lane. */
    boolean join(long key, long offset) {
        Lane lane = byKey.get(key);
        if (lane == null) {
            lane = new Lane(key);
            byKey.put(lane.key, lane);
            byHead.put(spread(offset), lane);
            return true;
        }
        if (lane.behind == null) {
            lane.behind = new ArrayDeque<>(4);
        }
        lane.behind.add(offset);
        return false;
    }

    /** If the message was a head, offers that place to those behind it in turn, until {@code promote} says true. */
    void leave(long offset, LongPredicate promote) {
        Lane lane = byHead.remove(spread(offset));
        if (lane == null) {
            return;
        }
        for (Long next; lane.behind != null && (next = lane.behind.poll()) != null; ) {
            if (promote.test(next)) {
                byHead.put(spread(next), lane);
                return;
            }
        }
        byKey.remove(lane.key);
    }

    /** Consecutive offsets would form one cluster in the map, which each removal walks. No two get the same result. */
    private static long spread(long offset) {
        return Long.reverseBytes(offset * 0x9E3779B97F4A7C15L);
    }
}
