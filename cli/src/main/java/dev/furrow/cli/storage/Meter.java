package dev.furrow.cli.storage;

import dev.furrow.cli.shell.Progress;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** Counts bytes, and shows them on a terminal. */
final class Meter implements LongConsumer, AutoCloseable {
    private final AtomicLong bytes = new AtomicLong();
    private final Progress progress;

    Meter(String verb) {
        progress = new Progress(verb, "byte", bytes::get, false);
    }

    @Override
    public void accept(long more) {
        bytes.addAndGet(more);
    }

    @Override
    public void close() {
        progress.close();
    }
}
