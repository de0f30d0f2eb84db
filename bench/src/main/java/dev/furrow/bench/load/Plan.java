package dev.furrow.bench.load;

import dev.furrow.bench.driver.Row;

/**
 * How long a row runs, and how much it may store. Bytes are those of bodies, summed over the replicas.
 *
 * @param shrink divides the sizes that a workload fixes
 */
public record Plan(long warmupMillis, int runs, long windowMillis, int shrink) {
    private static final long GB = 1_000_000_000L;

    public int sized(int messages) {
        return Math.max(1, messages / shrink);
    }

    /** No more than 250 MB a second, and 10 GB in all. */
    long warmupMessages(Row row) {
        return messages(row, Math.min(10 * GB, warmupMillis * 250_000));
    }

    /** No more than 5 GB, and 15 GB in all windows together. */
    long windowMessages(Row row) {
        return messages(row, 15 * GB / Math.max(3, runs));
    }

    /** 4 GB, or less if the windows are shorter than 8 s. */
    long prefillMessages(Row row) {
        return messages(row, Math.min(4 * GB, windowMillis * 500_000));
    }

    long windowNanos() {
        return windowMillis * 1_000_000;
    }

    public long warmupNanos() {
        return warmupMillis * 1_000_000;
    }

    private static long messages(Row row, long bytes) {
        return bytes / row.replicas / row.bodyBytes;
    }
}
