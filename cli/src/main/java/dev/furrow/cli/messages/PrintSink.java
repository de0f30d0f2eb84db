package dev.furrow.cli.messages;

import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Prints deliveries on a thread of its own, which takes all that is waiting, so that one write and one ack serve many.
 *
 * <p>Invariant: a message is acked only after the flush that wrote it has returned.
 */
final class PrintSink implements Sink {
    /** Small, so that a slow stdout holds up the handler, and the messages go to other consumers. */
    private static final int WAITING_MAX = 2048;

    private static final long POLL_MILLIS = 20;

    private final Furrow furrow;
    private final Printer printer;
    private final BlockingQueue<Delivery> waiting = new ArrayBlockingQueue<>(WAITING_MAX);
    private final AtomicLong finished = new AtomicLong();
    private final CompletableFuture<Void> broken = new CompletableFuture<>();
    private final Settlements acks = new Settlements(broken);
    private final CompletableFuture<Void> printing;
    private volatile boolean writing;
    private volatile boolean stopping;

    PrintSink(Furrow furrow, Printer printer) {
        this.furrow = furrow;
        this.printer = printer;
        printing = Tasks.start("stdout", this::printAll).exceptionally(error -> {
            broken.completeExceptionally(error);
            return null;
        });
    }

    @Override
    public void handle(Delivery delivery) throws InterruptedException {
        delivery.settleLaterInOrder();
        boolean taken = false;
        while (!taken && !stopping) {
            taken = waiting.offer(delivery, POLL_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void printAll() throws InterruptedException {
        List<Delivery> taken = new ArrayList<>();
        while (!stopping) {
            Delivery first = waiting.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
            if (first != null) {
                writing = true;
                taken.add(first);
                waiting.drainTo(taken);
                for (int from = 0; from < taken.size() && !stopping; ) {
                    from = printAndAck(taken, from);
                }
                taken.clear();
                writing = false;
            }
        }
    }

    /** Deals with about one buffer's worth of {@code deliveries}, and returns the index after them. */
    private int printAndAck(List<Delivery> deliveries, int from) {
        int to = from;
        try {
            for (int bytes = 0; to < deliveries.size() && bytes < Terminal.OUTPUT_BUFFER_BYTES / 2; to++) {
                printer.print(deliveries.get(to));
                bytes += deliveries.get(to).bodyBytes();
            }
            printer.flush();
        } catch (IOException e) {
            throw new CommandException(
                    "cannot write to stdout (" + e.getMessage() + "): what was not written stays with the group");
        }
        acks.add(furrow.ack(List.copyOf(deliveries.subList(from, to))));
        finished.addAndGet(to - from);
        return to;
    }

    @Override
    public long finished() {
        return finished.get();
    }

    @Override
    public boolean isBusy() {
        return writing || !waiting.isEmpty();
    }

    @Override
    public CompletableFuture<Void> broken() {
        return broken;
    }

    @Override
    public CompletableFuture<Void> stop() {
        stopping = true;
        Tasks.await(printing, GRACE);
        return acks.confirmed();
    }
}
