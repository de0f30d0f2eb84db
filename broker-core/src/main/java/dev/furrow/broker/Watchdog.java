package dev.furrow.broker;

import static java.util.stream.Collectors.joining;

import dev.furrow.store.Loop;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Notices a loop of this process that is stuck in one round, such as on a disk that hangs. It counts its own ticks and
 * not the time, so a pause of the whole process is no stall.
 */
final class Watchdog {
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int STALL_TICKS = 30;

    /** For how many ticks each loop has left its probe unanswered. */
    private final Map<Loop, Integer> unanswered = new ConcurrentHashMap<>();

    private volatile String stall = "";

    private long dueNanos = System.nanoTime() + TICK.toNanos();

    /** For one thread: runs {@code tick} if it is time, and returns the nanoseconds until the next. */
    long whenDue(Runnable tick) {
        long now = System.nanoTime();
        if (now - dueNanos >= 0) {
            dueNanos = now + TICK.toNanos();
            tick.run();
        }
        return dueNanos - now;
    }

    synchronized void tick() {
        List<Loop> running = Loop.running();
        unanswered.keySet().retainAll(running);
        for (Loop loop : running) {
            if (unanswered.merge(loop, 1, Integer::sum) == 1) {
                loop.probe(() -> unanswered.remove(loop));
            }
        }
        String stuck = unanswered.entrySet().stream()
                .filter(entry -> entry.getValue() > STALL_TICKS)
                .map(entry -> entry.getKey().name())
                .distinct()
                .sorted()
                .collect(joining(", "));
        stall = stuck.isEmpty()
                ? ""
                : "stuck for over " + TICK.multipliedBy(STALL_TICKS).toSeconds() + " seconds: " + stuck;
    }

    /** Empty while every loop moves. */
    String stall() {
        return stall;
    }
}
