package dev.furrow.store.log;

import dev.furrow.store.Loop;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/**
 * Flushes a log on its own thread, so that appends go on meanwhile. One flush serves all that has been appended. A
 * second thread makes pages ready for the next appends.
 */
public final class Flusher implements AutoCloseable {
    /** How long and how large the unflushed part of the log gets when nobody waits for it. */
    private static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long BACKLOG_BYTES = 32 << 20;

    private final CommitLog log;
    private final LongConsumer onFlushed;
    private final Loop loop;
    private final Loop populator;
    private long tidiedNanos = System.nanoTime();

    /** {@code onFlushed} is told, on the flusher's thread, each position that the flushed part reaches. */
    public Flusher(CommitLog log, LongConsumer onFlushed, Consumer<Throwable> onFault) {
        this.log = log;
        this.onFlushed = onFlushed;
        loop = new Loop("furrow-flusher", this::flush, onFault);
        populator = new Loop("furrow-populator", this::populate, onFault);
    }

    public void start() {
        loop.start();
        populator.start();
    }

    /** Starts a flush now, or as soon as the current one is over. */
    public void request() {
        loop.wake();
        populateIfDue();
    }

    /** Starts a flush if much is waiting for one. */
    public void requestIfBehind() {
        if (log.end() - log.flushed() >= BACKLOG_BYTES) {
            loop.wake();
        }
        populateIfDue();
    }

    private void populateIfDue() {
        if (log.isPopulationDue()) {
            populator.wake();
        }
    }

    private long populate() {
        log.populate();
        return Loop.UNTIL_WOKEN;
    }

    private long flush() throws IOException {
        onFlushed.accept(log.flush());
        log.releaseColdPages();
        if (System.nanoTime() - tidiedNanos >= INTERVAL_NANOS) {
            tidiedNanos = System.nanoTime();
            log.tidy();
        }
        return INTERVAL_NANOS;
    }

    @Override
    public void close() {
        loop.close();
        populator.close();
    }
}
