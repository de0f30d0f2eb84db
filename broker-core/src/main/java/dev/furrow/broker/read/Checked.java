package dev.furrow.broker.read;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * The batches that passed their check within the last second, and so are still in memory. Filters and key order come
 * back to a batch many times for a few messages each. Any thread may use it.
 */
final class Checked {
    private static final int SLOT_BITS = 15;
    private static final long VALID_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Check(long position, long nanos) {}

    private final AtomicReferenceArray<Check> slots = new AtomicReferenceArray<>(1 << SLOT_BITS);

    boolean has(long position, long nowNanos) {
        Check check = slots.get(slot(position));
        return check != null && check.position == position && nowNanos - check.nanos < VALID_NANOS;
    }

    void add(long position, long nowNanos) {
        slots.lazySet(slot(position), new Check(position, nowNanos));
    }

    private static int slot(long position) {
        return (int) ((position * Summaries.GOLDEN_RATIO) >>> (Long.SIZE - SLOT_BITS));
    }
}
