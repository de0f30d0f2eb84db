package dev.furrow.store;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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

    /** After a longer round there is enough work to be worth a second core. */
    private static final long SHORT_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    private final Cycle cycle;
    private final BooleanSupplier mayWait;
    private final Consumer<Throwable> onFault;
    private final long shortNanos;
    private final Thread thread;
    private final Queue<Runnable> probes = new ConcurrentLinkedQueue<>();
    private volatile boolean woken;
    private volatile boolean closed;
    private volatile boolean lastWasShort;

    /** Held during a round, so that the cycle's state has one writer at a time. It guards the fields below. */
    private final ReentrantLock rounds = new ReentrantLock();

    private @Nullable Throwable fault;
    private long sleepStartNanos;
    private long sleepNanos;

    /** Anything that the cycle throws ends the loop and goes to {@code onFault}, on the loop's own thread. */
    public Loop(String name, Cycle cycle, Consumer<Throwable> onFault) {
        this(name, cycle, () -> true, onFault, 0);
    }

    Loop(String name, Cycle cycle, BooleanSupplier mayWait, Consumer<Throwable> onFault, long shortNanos) {
        this.mayWait = mayWait;
        this.cycle = cycle;
        this.onFault = onFault;
        this.shortNanos = shortNanos;
        thread = new Thread(this::repeat, name);
        thread.setDaemon(true);
    }

    /** A loop whose rounds a {@link StandIn} runs while they are short, unless the next {@code mayWait} for another thread. */
    public static Loop quick(String name, Cycle cycle, BooleanSupplier mayWait, Consumer<Throwable> onFault) {
        return new Loop(name, cycle, mayWait, onFault, SHORT_NANOS);
    }

    /** A loop whose thread runs in the {@link Background}. */
    public static Loop background(String name, Cycle cycle, Consumer<Throwable> onFault) {
        Loop loop = new Loop(name, cycle, onFault);
        loop.probes.add(Background::enter);
        return loop;
    }

    /** The loops of this process that have started and not ended. */
    public static List<Loop> running() {
        return List.copyOf(RUNNING);
    }

    public String name() {
        return thread.getName();
    }

    /** Has {@code probe} run before the next round, which shows that it is not stuck. */
    public void probe(Runnable probe) {
        probes.add(probe);
        wake();
    }

    /** For the thread that runs the round. A round that may rightly take long calls it as it goes. */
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
        if (!lastWasShort || !StandIn.takes(this)) {
            wakeOwnThread();
        }
    }

    void wakeOwnThread() {
        if (!woken) {
            woken = true;
            LockSupport.unpark(thread);
        }
    }

    /** Runs a round on the calling thread, if none is running. Says whether the loop's own thread may sleep on. */
    boolean runHere() {
        if (woken || !lastWasShort || !rounds.tryLock()) {
            return false;
        }
        try {
            long idleNanos = mayWait.getAsBoolean() ? 0 : round();
            return idleNanos > 0 && idleNanos >= sleepNanos - (System.nanoTime() - sleepStartNanos);
        } finally {
            rounds.unlock();
        }
    }

    private void repeat() {
        try {
            while (true) {
                long idleNanos;
                rounds.lock();
                try {
                    if (fault != null) {
                        onFault.accept(fault);
                    }
                    if (closed || fault != null) {
                        return;
                    }
                    woken = false;
                    sleepStartNanos = System.nanoTime();
                    idleNanos = round();
                    sleepNanos = idleNanos;
                } finally {
                    rounds.unlock();
                }
                if (idleNanos > 0 && !woken && !closed) {
                    LockSupport.parkNanos(idleNanos);
                }
            }
        } finally {
            RUNNING.remove(this);
        }
    }

    private long round() {
        if (closed || fault != null) {
            return 0;
        }
        long startNanos = System.nanoTime();
        try {
            answerProbes();
            return cycle.run();
        } catch (Throwable thrown) {
            fault = thrown;
            return 0;
        } finally {
            lastWasShort = System.nanoTime() - startNanos < shortNanos;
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
