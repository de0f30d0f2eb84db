package dev.furrow.bench.driver;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.LongAdder;

/** Consumers that each need a thread to poll them. */
public final class Pollers implements Driver.Consumers {
    /** Polls while {@link #isOpen}, then closes its consumer. */
    public interface Loop {
        void run(int index, Pollers pollers) throws Exception;
    }

    private final List<FutureTask<Boolean>> loops = new ArrayList<>();
    private final LongAdder acked = new LongAdder();
    private volatile boolean open = true;

    private Pollers() {}

    public static Pollers start(int count, Loop loop) {
        Pollers pollers = new Pollers();
        for (int i = 0; i < count; i++) {
            int index = i;
            FutureTask<Boolean> task = new FutureTask<>(() -> {
                loop.run(index, pollers);
                return true;
            });
            pollers.loops.add(task);
            new Thread(task, "consumer-" + i).start();
        }
        return pollers;
    }

    public boolean isOpen() {
        return open;
    }

    public void countAcks(int count) {
        acked.add(count);
    }

    @Override
    public long acked() {
        return acked.sum();
    }

    @Override
    public void close() throws InterruptedException, ExecutionException {
        open = false;
        for (FutureTask<Boolean> loop : loops) {
            loop.get();
        }
    }
}
