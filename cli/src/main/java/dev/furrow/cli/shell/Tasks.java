package dev.furrow.cli.shell;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Work on a standard stream can block for ever, so it gets a thread that the process does not wait for. */
public final class Tasks {
    /** Work that may fail. */
    public interface Task {
        void run() throws Exception;
    }

    private Tasks() {}

    public static CompletableFuture<Void> start(String name, Task task) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        Thread thread = new Thread(
                () -> {
                    try {
                        task.run();
                        done.complete(null);
                    } catch (Exception | Error e) {
                        done.completeExceptionally(e);
                    }
                },
                "furrow-" + name);
        thread.setDaemon(true);
        thread.start();
        return done;
    }

    /** Waits at most {@code limit} for {@code future} to end in any way, and says whether it has. */
    public static boolean await(CompletableFuture<?> future, Duration limit) {
        // Callers poll for days, and a stage that depended on the future would stay attached to it each time.
        try {
            Uninterruptibles.getUninterruptibly(future, limit);
            return true;
        } catch (ExecutionException | CancellationException failed) {
            return true;
        } catch (TimeoutException running) {
            return false;
        }
    }
}
