package dev.furrow.bench.load;

/** What a run can measure, in the order of the table. */
public enum Measure {
    RATE("msg/s", Better.HIGHER),
    READ("MB/s", Better.HIGHER),
    OF_IDEAL("% of the ideal rate", Better.HIGHER),
    HANDLER("mean handler time, ms", Better.NEITHER),
    P50("p50, ms", Better.LOWER),
    P99("p99, ms", Better.LOWER),
    HELD("msg/s held", Better.NEITHER),
    GAP("longest gap, s", Better.LOWER),
    STARTUP("first confirmation, s", Better.LOWER),
    MEMORY("idle memory, MiB", Better.LOWER),
    SERVER_CPU("server CPU-s per million", Better.LOWER),
    CLIENT_CPU("client CPU-s per million", Better.LOWER);

    /** Which way a figure improves. */
    public enum Better {
        HIGHER,
        LOWER,
        NEITHER
    }

    public final String label;
    public final Better better;

    Measure(String label, Better better) {
        this.label = label;
        this.better = better;
    }
}
