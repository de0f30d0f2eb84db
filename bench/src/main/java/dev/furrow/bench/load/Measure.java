package dev.furrow.bench.load;

/** What a run can measure, in the order of the table. */
public enum Measure {
    RATE("msg/s", Better.HIGHER),
    SCANNED("msg/s scanned", Better.HIGHER),
    PLAIN("msg/s of a plain group", Better.HIGHER),
    OF_PLAIN("ratio to the plain group", Better.HIGHER),
    READ("MB/s", Better.HIGHER),
    STORED_SHARE("stored, % of the bodies", Better.LOWER),
    OF_IDEAL("% of the ideal rate", Better.HIGHER),
    HANDLER("mean handler time, ms", Better.NEITHER),
    P50("p50, ms", Better.LOWER),
    P99("p99, ms", Better.LOWER),
    LATE_P50("lateness p50, ms", Better.LOWER),
    LATE_P99("lateness p99, ms", Better.LOWER),
    BY_KEY("by key, median ms", Better.LOWER),
    BY_KEY_WORST("by key, worst ms", Better.LOWER),
    BY_ID("by id, median ms", Better.LOWER),
    BY_ID_WORST("by id, worst ms", Better.LOWER),
    FILL("prefill, msg/s", Better.HIGHER),
    IDEMPOTENT_ONE("idempotent send, ms for one", Better.LOWER),
    IDEMPOTENT_BULK("idempotent send, msg/s in bulk", Better.HIGHER),
    TRANSACTION_ONE("prepare and commit, ms for one", Better.LOWER),
    TRANSACTION_BULK("prepare and commit, msg/s in bulk", Better.HIGHER),
    ATOMIC_ONE("consume-transform-produce, ms for one", Better.LOWER),
    ATOMIC_BULK("consume-transform-produce, msg/s in bulk", Better.HIGHER),
    QUEUE_ORDER_ONE("queue order, ms for one", Better.LOWER),
    QUEUE_ORDER_BULK("queue order, msg/s in bulk", Better.HIGHER),
    SQL_ONE("SQL filter, ms for one", Better.LOWER),
    SQL_BULK("SQL filter, msg/s in bulk", Better.HIGHER),
    DEAD_LETTER_ONE("fail to dead letter, ms for one", Better.LOWER),
    DEAD_LETTER_BULK("fail to dead letter, msg/s in bulk", Better.HIGHER),
    REDRIVE_ONE("redrive, ms for one", Better.LOWER),
    REDRIVE_BULK("redrive, msg/s in bulk", Better.HIGHER),
    SEEK_ONE("seek and replay, ms for one", Better.LOWER),
    SEEK_BULK("seek and replay, msg/s in bulk", Better.HIGHER),
    HELD("msg/s held", Better.NEITHER),
    REPLAYED("replay, MB/s", Better.NEITHER),
    FROM_DISK("read from the disk, % of the replay", Better.NEITHER),
    GAP("longest gap, s", Better.LOWER),
    STARTUP("first confirmation, s", Better.LOWER),
    MEMORY("idle memory, MiB", Better.LOWER),
    RESTART("restart, s", Better.LOWER),
    HEAP("live heap, MiB", Better.LOWER),
    FILE_SENT("`send`, MB/s", Better.HIGHER),
    FILE_RECEIVED("`receive`, MB/s", Better.HIGHER),
    ALL_TOPICS("all, s", Better.LOWER),
    LATE_TOPIC("one of the last tenth, ms", Better.LOWER),
    CAUGHT_UP("start to caught up, s", Better.LOWER),

    FROM_MAPPING("socket: stored batches from the mapping, MB/s", Better.HIGHER),
    BY_SENDFILE("socket: stored batches by sendfile, MB/s", Better.HIGHER),

    ONE_HOP("socket: one hop, MB/s", Better.HIGHER),
    TWO_HOPS("socket: producer, broker, consumer, MB/s", Better.HIGHER),
    BARE_P50("socket: producer, broker, consumer at 10,000 a second, p50, ms", Better.LOWER),
    BARE_P99("socket: the same, p99, ms", Better.LOWER),
    THREE_REPLICAS("socket: producer, three brokers, consumer, MB/s", Better.HIGHER),
    MAPPED_FRESH("mapped append to fresh pages, MB/s", Better.HIGHER),
    MAPPED_FREED("mapped append to pages just freed, MB/s", Better.HIGHER),
    MAPPED_REUSED("mapped append to reused pages, MB/s", Better.HIGHER),
    WRITTEN_FRESH("`write` to fresh pages, MB/s", Better.HIGHER),
    WRITTEN_FREED("`write` to pages just freed, MB/s", Better.HIGHER),
    FLUSHED("flush of written pages, MB/s", Better.HIGHER),
    FSYNC_FRESH("1 KiB and fsync to fresh blocks, a second", Better.HIGHER),
    FSYNC_REUSED("1 KiB and fsync to reused blocks, a second", Better.HIGHER),
    BEHIND("slowest replica behind at the end, MB", Better.NEITHER),
    KEPT("log at the end, MB", Better.NEITHER),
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
