package dev.furrow.bench.load;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.furrow.bench.driver.Row;
import dev.furrow.bench.driver.Table;

/**
 * How long a row runs, and how much it may store. Bytes are those of bodies, summed over the replicas.
 *
 * @param shrink divides the sizes that a workload fixes
 */
public record Plan(long warmupMillis, int runs, long windowMillis, int shrink) {
    private static final long GB = 1_000_000_000L;

    /** For a row that recycles, and so fills no disk. */
    private static final long UNBOUNDED = Integer.MAX_VALUE;

    /** Only shows that a row works. */
    public static final Plan QUICK = new Plan(3000, 1, 2000, 100);

    /** The plan of a row's published figures. */
    public static Plan full(Row row) {
        return switch (row) {
            case LATENCY_REPLICATED -> new Plan(90_000, 3, 8000, 1);
            case UNARY, UNARY_100 -> new Plan(40_000, 3, 2000, 1);
            case TIMERS, FIND, FEATURES -> new Plan(5000, 3, 8000, 1);
            default ->
                row.table == Table.WIDE || row.table == Table.MACHINE
                        ? new Plan(10_000, 3, 2000, 1)
                        : new Plan(40_000, 3, 8000, 1);
        };
    }

    @JsonIgnore
    public boolean isQuick() {
        return shrink > 1;
    }

    public String describe() {
        return "%s s of warm-up, then %d x %s s"
                .formatted(warmupMillis / 1e3, runs, windowMillis / 1e3)
                .replace(".0 ", " ");
    }

    public int sized(int messages) {
        return Math.max(1, messages / shrink);
    }

    /** No more than 250 MB a second, and 10 GB in all. */
    long warmupMessages(Row row) {
        return row.recycles ? UNBOUNDED : messages(row, Math.min(10 * GB, warmupMillis * 250_000));
    }

    /** No more than 5 GB, and 15 GB in all windows together. */
    long windowMessages(Row row) {
        return row.recycles ? UNBOUNDED : messages(row, 15 * GB / Math.max(3, runs));
    }

    /** 4 GB, or less if the windows are shorter than 8 s. */
    public long prefillMessages(Row row) {
        return messages(row, Math.min(4 * GB, windowMillis * 500_000));
    }

    public long windowNanos() {
        return windowMillis * 1_000_000;
    }

    public long warmupNanos() {
        return warmupMillis * 1_000_000;
    }

    private static long messages(Row row, long bytes) {
        return bytes / row.replicas / row.bodyBytes;
    }
}
