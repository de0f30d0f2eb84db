package dev.furrow.cli.messages;

import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.Delivery;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Runs a shell command for each delivery. The body goes to its stdin only, so no message can become a command. */
final class ExecSink implements Sink {
    private final ProcessBuilder command;
    private final AtomicLong finished = new AtomicLong();
    private final CompletableFuture<Void> broken = new CompletableFuture<>();
    private final Settlements acks = new Settlements(broken);
    /** Each running command, and what completes once its message is settled. */
    private final Map<Process, CompletableFuture<Void>> running = new HashMap<>();

    private volatile boolean stopping;

    ExecSink(String command) {
        this.command = new ProcessBuilder("/bin/sh", "-c", command)
                .redirectOutput(Redirect.INHERIT)
                .redirectError(Redirect.INHERIT);
    }

    @Override
    public void handle(Delivery delivery) throws InterruptedException {
        delivery.settleLater();
        CompletableFuture<Void> settled = new CompletableFuture<>();
        Process process = launch(delivery, settled);
        if (process == null) {
            return;
        }
        try {
            feed(process, delivery.body());
            settle(delivery, process.waitFor());
        } finally {
            synchronized (this) {
                running.remove(process);
            }
            settled.complete(null);
        }
    }

    private synchronized @Nullable Process launch(Delivery delivery, CompletableFuture<Void> settled) {
        if (stopping) {
            return null;
        }
        command.environment().put("FURROW_ATTEMPT", Integer.toString(delivery.attempt()));
        command.environment().put("FURROW_RECEIPT", delivery.receipt());
        try {
            Process process = command.start();
            running.put(process, settled);
            return process;
        } catch (IOException e) {
            // No later message may overtake this one.
            stopping = true;
            broken.completeExceptionally(e);
            return null;
        }
    }

    private static void feed(Process process, byte[] body) {
        try (OutputStream stdin = process.getOutputStream()) {
            stdin.write(body);
        } catch (IOException closedEarly) {
            // A command need not read its input. Its status alone decides.
        }
    }

    private void settle(Delivery delivery, int status) {
        if (status == 0) {
            acks.add(delivery.ack());
        } else if (!stopping) {
            // Should the verdict be lost, the lease runs out, to the same effect.
            acks.add(delivery.fail("the command exited with status " + status).exceptionally(lost -> null));
            Terminal.note("The command exited with status %d: attempt %d failed for queue %d, offset %d."
                    .formatted(status, delivery.attempt(), delivery.queue(), delivery.offset()));
        }
        finished.incrementAndGet();
    }

    @Override
    public long finished() {
        return finished.get();
    }

    @Override
    public synchronized boolean isBusy() {
        return !running.isEmpty();
    }

    @Override
    public CompletableFuture<Void> broken() {
        return broken;
    }

    @Override
    public CompletableFuture<Void> stop() {
        Map<Process, CompletableFuture<Void>> unfinished;
        synchronized (this) {
            stopping = true;
            unfinished = Map.copyOf(running);
        }
        CompletableFuture<Void> all =
                CompletableFuture.allOf(unfinished.values().toArray(CompletableFuture<?>[]::new));
        if (!Tasks.await(all, GRACE)) {
            unfinished.keySet().forEach(ExecSink::kill);
            Tasks.await(all, GRACE);
        }
        return acks.confirmed();
    }

    private static void kill(Process process) {
        // The shell dies first, or it would go on to its next step and might exit with 0.
        List<ProcessHandle> descendants = process.descendants().toList();
        process.toHandle().destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }
}
