package dev.furrow.broker;

import dev.furrow.broker.state.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Stands still until a test moves it. A broker notices with its next request. */
final class TestClock implements Clock {
    private final AtomicLong millis = new AtomicLong(1_800_000_000_000L);
    private final AtomicLong nanos = new AtomicLong();

    void advance(Duration time) {
        step(time);
        nanos.addAndGet(time.toNanos());
    }

    /** Moves the time of day alone. */
    void step(Duration time) {
        millis.addAndGet(time.toMillis());
    }

    @Override
    public long millis() {
        return millis.get();
    }

    @Override
    public long nanos() {
        return nanos.get();
    }
}
