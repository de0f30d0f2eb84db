package dev.furrow.bench.load;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/** Handlers that take 10 ms a message without using the CPU. */
final class SlowWork {
    static final long NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final long MOST_SHORTENED_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final CompletableFuture<Boolean> begun = new CompletableFuture<>();
    private final LongAdder calls = new LongAdder();
    private final LongAdder spentNanos = new LongAdder();

    /** Handlers wait for this, so that all consumers are there from the start. */
    void begin() {
        begun.complete(true);
    }

    Consumer<byte[]> handler(Consumer<byte[]> work) {
        return new Consumer<>() {
            /** The system wakes a sleeper late. The next sleeps are that much shorter, which keeps the mean. */
            private long oversleptNanos;

            @Override
            public void accept(byte[] body) {
                begun.join();
                long start = System.nanoTime();
                work.accept(body);
                long spent = Waits.until(start + NANOS - Math.min(oversleptNanos, MOST_SHORTENED_NANOS)) - start;
                oversleptNanos += spent - NANOS;
                calls.increment();
                spentNanos.add(spent);
            }
        };
    }

    double meanNanos() {
        return spentNanos.doubleValue() / calls.doubleValue();
    }
}
