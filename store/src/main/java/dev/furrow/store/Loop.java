package dev.furrow.store;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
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

    private static final Set<Loop> RUNNING = ConcurrentHashMap.newKeySet();

    private final Thread thread;
    private final Queue<Runnable> probes = new ConcurrentLinkedQueue<>();
    private volatile boolean woken;
    private volatile boolean closed;

    /** Anything that the cycle throws ends the loop and goes to {@code onFault}. */
    public Loop(String name, Cycle cycle, Consumer<Throwable> onFault) {
        thread = new Thread(() -> repeat(cycle, onFault), name);
        thread.setDaemon(true);
    }

    /** The loops of this process that have started and not ended. */
    public static List<Loop> running() {
        return List.copyOf(RUNNING);
    }

    public String name() {
        return thread.getName();
    }

    /** Has the loop's thread run {@code probe} before its next round, which shows that it is not stuck. */
    public void probe(Runnable probe) {
        probes.add(probe);
        wake();
    }

    /** For the loop's own thread. A round that may rightly take long calls it as it goes. */
    public void answerProbes() {
        for (Runnable probe; (probe = probes.poll()) != null; ) {
            probe.run();
        }
    }

    public void start() {
        RUNNING.add(this);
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
                answerProbes();
                long idleNanos = cycle.run();
                if (idleNanos > 0 && !woken && !closed) {
                    LockSupport.parkNanos(idleNanos);
                }
            }
        } catch (Throwable fault) {
            onFault.accept(fault);
        } finally {
            RUNNING.remove(this);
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
