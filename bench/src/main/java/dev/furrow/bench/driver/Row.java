package dev.furrow.bench.driver;

import static dev.furrow.bench.driver.Row.Flush.ASYNC;
import static dev.furrow.bench.driver.Row.Flush.SYNC;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.stream.IntStream;

/** The workloads. docs/performance.md describes each. */
public enum Row {
    // name, kind, body bytes, topics, queues of each, replicas, flush, most in flight, sends a second, consumers
    SMALL("small", Kind.THROUGHPUT, 100, 1, 16, 1, ASYNC, 0, 0, 1),
    LARGE("large", Kind.THROUGHPUT, 1024, 1, 16, 1, ASYNC, 0, 0, 1),
    TOPICS("topics", Kind.THROUGHPUT, 1024, 1000, 4, 1, ASYNC, 0, 0, 1),
    DURABLE("durable", Kind.THROUGHPUT, 1024, 64, 4, 1, SYNC, 256, 0, 0),
    REPLICATED("replicated", Kind.THROUGHPUT, 1024, 1, 16, 3, ASYNC, 0, 0, 1),
    SHARED("shared", Kind.SHARED, 1024, 1, 1, 1, ASYNC, 0, 0, 8),
    SHARING_64("sharing-64", Kind.SLOW_HANDLERS, 1024, 1, 1, 1, ASYNC, 0, 0, 64),
    DURABLE1("durable1", Kind.THROUGHPUT, 1024, 64, 4, 1, SYNC, 1, 0, 0),
    REPLICATED_DURABLE("replicated-durable", Kind.THROUGHPUT, 1024, 1, 16, 3, SYNC, 0, 0, 1),
    LATENCY("latency", Kind.LATENCY, 1024, 1, 16, 1, ASYNC, 0, 10_000, 1),
    LATENCY_REPLICATED("latency-replicated", Kind.LATENCY, 1024, 1, 16, 3, ASYNC, 0, 10_000, 1),
    BACKLOG("backlog", Kind.BACKLOG, 1024, 1, 16, 1, ASYNC, 0, 0, 2),
    FAILOVER("failover", Kind.FAILOVER, 1024, 1, 1, 3, ASYNC, 0, 1000, 1),
    STARTUP("startup", Kind.STARTUP, 1024, 1, 16, 1, ASYNC, 1, 0, 0),
    TIMERS("timers", Kind.MESSAGING, 100, 1, 16, 1, ASYNC, 0, 10_000, 1),
    KEY_ORDER("key-order", Kind.MESSAGING, 1024, 1, 1, 1, ASYNC, 0, 0, 8),
    TAG_FILTER("tag-filter", Kind.MESSAGING, 1024, 1, 1, 1, ASYNC, 0, 0, 1),
    TAG_FILTER_SMALL("tag-filter-small", Kind.MESSAGING, 100, 1, 1, 1, ASYNC, 0, 0, 1),
    FIND("find", Kind.MESSAGING, 100, 1, 16, 1, ASYNC, 0, 0, 0),
    FEATURES("features", Kind.MESSAGING, 100, 0, 1, 1, ASYNC, 0, 0, 1);

    /** What is done and measured. */
    public enum Kind {
        THROUGHPUT,
        LATENCY,
        SHARED,
        SLOW_HANDLERS,
        BACKLOG,
        FAILOVER,
        STARTUP,
        /** A part of Furrow's messaging model. Each such row has a workload of its own. */
        MESSAGING
    }

    enum Flush {
        SYNC,
        ASYNC
    }

    private final String label;
    public final Kind kind;
    public final int bodyBytes;
    public final int topics;
    public final int queues;
    public final int replicas;
    /** Whether a confirmation waits for fsync. */
    public final boolean sync;
    /** The most unconfirmed messages, or 0 to leave that to the client's own buffer. */
    public final int inFlight;
    /** Sends a second, or 0 for as many as the system takes. */
    public final int rate;
    /** With 0, the messages are read back only after the measurement. */
    public final int consumers;

    Row(
            String label,
            Kind kind,
            int bodyBytes,
            int topics,
            int queues,
            int replicas,
            Flush flush,
            int inFlight,
            int rate,
            int consumers) {
        this.label = label;
        this.kind = kind;
        this.bodyBytes = bodyBytes;
        this.topics = topics;
        this.queues = queues;
        this.replicas = replicas;
        this.sync = flush == SYNC;
        this.inFlight = inFlight;
        this.rate = rate;
        this.consumers = consumers;
    }

    public List<String> topicNames() {
        return IntStream.range(0, topics).mapToObj(i -> "bench-" + i).toList();
    }

    /** Whether each message must leave at once, because nothing else may follow to fill its batch. */
    public boolean sendsSingly() {
        return rate > 0 || inFlight == 1;
    }

    @JsonValue
    @Override
    public String toString() {
        return label;
    }
}
