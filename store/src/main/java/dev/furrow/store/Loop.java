package dev.furrow.store;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A thread that repeats one cycle, and sleeps while there is nothing to do. It is that thread's error boundary. */
public final class Loop implements AutoCloseable {
    /** What a cycle returns when only {@link #wake} can give it more work. */
    public static final long UNTIL_WOKEN = Long.MAX_VALUE;

    /** One round of work. */
    public interface Cycle {
        /** Returns how many nanoseconds may pass before the next round. */
        long run() throws Exception;
    }

    private final Thread thread;
    private volatile boolean woken;
    private volatile boolean closed;

    /** Anything that the cycle throws ends the loop and goes to {@code onFault}. */
    public Loop(String name, Cycle cycle, Consumer<Throwable> onFault) {
        thread = new Thread(() -> repeat(cycle, onFault), name);
        thread.setDaemon(true);
    }

    public void start() {
        thread.start();
    }

    /** Makes sure that a round starts after this call. */
    public void wake() {
        if (!woken) {
            woken = true;
            LockSupport.unpark(thread);
        }
    }

    private void repeat(Cycle cycle, Consumer<Throwable> onFault) {
        try {
            while (!closed) {
                woken = false;
                long idleNanos = cycle.run();
                if (idleNanos > 0 && !woken && !closed) {
                    LockSupport.parkNanos(idleNanos);
                }
            }
        } catch (Throwable fault) {
            onFault.accept(fault);
        }
    }

    /** Waits for the current round. It never interrupts, since that would close any file that the round is using. */
    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        Uninterruptibles.joinUninterruptibly(thread);
    }
}
