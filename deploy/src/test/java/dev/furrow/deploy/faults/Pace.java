package dev.furrow.deploy.faults;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Does something at a steady rate on a thread of its own. After a delay it catches up. */
final class Pace implements AutoCloseable {
    private static final int TICKS_PER_SECOND = 50;

    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> ticking;
    private long ticks;
    private long done;

    Pace(int perSecond, Runnable action) {
        Runnable tick = () -> {
            for (long due = ++ticks * perSecond / TICKS_PER_SECOND; done < due; done++) {
                action.run();
            }
        };
        ticking = thread.scheduleAtFixedRate(tick, 0, 1000 / TICKS_PER_SECOND, TimeUnit.MILLISECONDS);
    }

    /** Throws what the action threw, if anything. */
    @Override
    public void close() {
        thread.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(thread);
        if (!ticking.isCancelled()) {
            Futures.getUnchecked(ticking);
        }
    }
}
