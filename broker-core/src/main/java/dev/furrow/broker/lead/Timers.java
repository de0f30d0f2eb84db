package dev.furrow.broker.lead;

import dev.furrow.broker.state.Clock;
import dev.furrow.store.Loop;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;

/** Actions that are due later, by the monotonic clock. */
public final class Timers {
    /** Can be set once. */
    public abstract static class Timer {
        private long dueNanos;
        private long number;

        protected abstract void fire();
    }

    private final Clock clock;
    private final NavigableSet<Timer> pending = new TreeSet<>((a, b) ->
            a.dueNanos == b.dueNanos ? Long.compare(a.number, b.number) : Long.signum(a.dueNanos - b.dueNanos));
    private long timersSet;

    public Timers(Clock clock) {
        this.clock = clock;
    }

    public void set(Timer timer, long afterMillis) {
        timer.dueNanos = clock.nanos() + TimeUnit.MILLISECONDS.toNanos(afterMillis);
        timer.number = ++timersSet;
        pending.add(timer);
    }

    public Timer set(Runnable action, long afterMillis) {
        Timer timer = new Timer() {
            @Override
            protected void fire() {
                action.run();
            }
        };
        set(timer, afterMillis);
        return timer;
    }

    public void cancel(Timer timer) {
        if (timer.number != 0) {
            pending.remove(timer);
        }
    }

    public void fireDue() {
        long now = clock.nanos();
        while (!pending.isEmpty() && pending.first().dueNanos - now <= 0) {
            Timer due = pending.first();
            pending.remove(due);
            due.fire();
        }
    }

    public long nanosUntilNext() {
        return pending.isEmpty() ? Loop.UNTIL_WOKEN : Math.max(0, pending.first().dueNanos - clock.nanos());
    }
}
