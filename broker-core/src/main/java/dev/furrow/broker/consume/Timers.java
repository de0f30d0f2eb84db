package dev.furrow.broker.consume;

import dev.furrow.broker.state.Clock;
import dev.furrow.store.Loop;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;

/** Actions that are due later, by the monotonic clock. */
final class Timers {
    /** Can be set once. */
    abstract static class Timer {
        private long dueNanos;
        private long number;

        abstract void fire();
    }

    private final Clock clock;
    private final NavigableSet<Timer> pending = new TreeSet<>((a, b) ->
            a.dueNanos == b.dueNanos ? Long.compare(a.number, b.number) : Long.signum(a.dueNanos - b.dueNanos));
    private long timersSet;

    Timers(Clock clock) {
        this.clock = clock;
    }

    void set(Timer timer, long afterMillis) {
        timer.dueNanos = clock.nanos() + TimeUnit.MILLISECONDS.toNanos(afterMillis);
        timer.number = ++timersSet;
        pending.add(timer);
    }

    Timer set(Runnable action, long afterMillis) {
        Timer timer = new Timer() {
            @Override
            void fire() {
                action.run();
            }
        };
        set(timer, afterMillis);
        return timer;
    }

    void cancel(Timer timer) {
        pending.remove(timer);
    }

    void fireDue() {
        long now = clock.nanos();
        while (!pending.isEmpty() && pending.first().dueNanos - now <= 0) {
            Timer due = pending.first();
            pending.remove(due);
            due.fire();
        }
    }

    long nanosUntilNext() {
        return pending.isEmpty() ? Loop.UNTIL_WOKEN : Math.max(0, pending.first().dueNanos - clock.nanos());
    }
}
