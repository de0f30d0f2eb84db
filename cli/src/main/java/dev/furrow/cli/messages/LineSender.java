package dev.furrow.cli.messages;

import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Message;
import dev.furrow.client.SendException;
import dev.furrow.client.SendReceipt;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends lines as they arrive. One thread reads and sends; the caller's thread takes the outcomes in the order of the
 * lines, so it learns of a failure even while the input is silent, and knows exactly how far the input got.
 *
 * <p>Invariant: nothing is sent after a line that was refused.
 */
final class LineSender {
    private record Sent(long line, CompletableFuture<SendReceipt> receipt) {}

    private static final int UNCONFIRMED_MAX = 1 << 16;
    private static final long POLL_MILLIS = 10;

    private final Function<Message, CompletableFuture<SendReceipt>> send;
    private final Lines lines;
    private final Parser parser;
    private final Receipts receipts;
    private final BlockingQueue<Sent> unconfirmed = new ArrayBlockingQueue<>(UNCONFIRMED_MAX);
    private final AtomicLong confirmed = new AtomicLong();
    private volatile boolean stopping;
    /** Set while the reading thread may hold a line that is sent and not yet in {@code unconfirmed}. */
    private volatile boolean sending;

    private long lastConfirmedLine;
    private @Nullable String failure;
    private long confirmedAfterFailure;
    private long unknown;

    LineSender(Function<Message, CompletableFuture<SendReceipt>> send, Lines lines, Parser parser, Receipts receipts) {
        this.send = send;
        this.lines = lines;
        this.parser = parser;
        this.receipts = receipts;
    }

    long confirmed() {
        return confirmed.get();
    }

    /** Returns once the whole input is confirmed. Otherwise it waits for what was sent, and says how far it got. */
    void run(CompletableFuture<Void> stopRequest) throws IOException, InterruptedException {
        CompletableFuture<Void> reading = Tasks.start("stdin", this::sendAll);
        List<Sent> outcomes = new ArrayList<>();
        boolean last;
        do {
            stopping = failure != null || stopRequest.isDone();
            last = reading.isDone() || (stopping && !sending);
            Sent first = unconfirmed.poll(last ? 0 : POLL_MILLIS, TimeUnit.MILLISECONDS);
            if (first != null) {
                outcomes.add(first);
                unconfirmed.drainTo(outcomes);
                settle(outcomes);
                outcomes.clear();
            }
        } while (!last);
        if (failure == null && stopping) {
            failure = "stopped by a signal";
        } else if (failure == null) {
            failure = reading.handle((done, error) -> error == null ? null : at(lines.number(), error))
                    .join();
        }
        if (failure != null) {
            throw new CommandException(failure + ". " + howFar());
        }
    }

    private void sendAll() throws IOException, InterruptedException {
        for (byte[] line = lines.next(); line != null; line = lines.next()) {
            Message message = parser.parse(line);
            if (message != null && !send(message)) {
                return;
            }
        }
    }

    private boolean send(Message message) throws InterruptedException {
        sending = true;
        try {
            if (stopping) {
                return false;
            }
            CompletableFuture<SendReceipt> receipt = send.apply(message);
            unconfirmed.put(new Sent(lines.number(), receipt));
            return !receipt.isCompletedExceptionally();
        } finally {
            sending = false;
        }
    }

    private void settle(List<Sent> outcomes) throws IOException {
        long count = confirmed.get();
        for (Sent sent : outcomes) {
            try {
                SendReceipt receipt = sent.receipt().join();
                if (failure == null) {
                    confirmed.lazySet(++count);
                    lastConfirmedLine = sent.line();
                } else {
                    confirmedAfterFailure++;
                }
                receipts.print(receipt);
            } catch (CompletionException e) {
                stopping = true;
                failure = failure != null ? failure : at(sent.line(), e);
                if (FurrowException.of(e) instanceof SendException failed
                        && failed.outcome() == SendException.Outcome.UNKNOWN) {
                    unknown++;
                }
            }
        }
        receipts.flush();
    }

    static String at(long line, Throwable error) {
        return "line " + line + ": " + CommandException.describe(error);
    }

    private String howFar() {
        String text = "Confirmed " + Terminal.count(confirmed.get(), "message");
        if (lastConfirmedLine > 0) {
            text += ", through line " + lastConfirmedLine;
        }
        if (confirmedAfterFailure > 0) {
            text += ", and " + confirmedAfterFailure + " later ones in other queues";
        }
        return text + (unknown > 0 ? "; " + unknown + " more may have been stored" : "; no other was stored");
    }
}
