package dev.furrow.cli.messages;

import dev.furrow.api.Limits;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.AtomicWrite;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.SendException;
import dev.furrow.client.SendReceipt;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Gathers the input of {@code send --atomic}. Nothing leaves the process before {@link #commit}. */
final class AtomicSender {
    private static final String NOTHING = ". Nothing was stored or acked";
    /** Tiny messages take far more memory here than room in the request. */
    private static final int MESSAGES_MAX = 100_000;

    private final AtomicWrite write;
    private final int acks;
    private int messages;
    /** No more than the request will have. The SDK makes the exact check, but only at the end of the input. */
    private long bytes;

    AtomicSender(AtomicWrite write, List<String> receipts) {
        this.write = write;
        acks = receipts.size();
        receipts.forEach(write::ackReceipt);
    }

    void add(Message message) {
        bytes += message.body().length + length(message.key()) + length(message.tag());
        message.headers().forEach((name, value) -> bytes += name.length() + value.length());
        if (++messages > MESSAGES_MAX || bytes > Limits.REQUEST_BYTES) {
            throw new CommandException("an atomic write has at most %s and %d MiB: split the input"
                    .formatted(Terminal.count(MESSAGES_MAX, "message"), Limits.REQUEST_BYTES >> 20));
        }
        write.send(message);
    }

    private static int length(@Nullable String text) {
        return text == null ? 0 : text.length();
    }

    /** Reads to the end, or to the first line that {@code checker} refuses or that no request has room for. */
    void addAll(Lines lines, Parser parser, Producer checker) throws IOException {
        try {
            for (byte[] line = lines.next(); line != null; line = lines.next()) {
                Message message = parser.parse(line);
                if (message != null) {
                    checker.check(message);
                    add(message);
                }
            }
        } catch (CommandException | FurrowException e) {
            throw new CommandException(LineSender.at(lines.number(), e) + NOTHING);
        }
    }

    void commit(Receipts receipts) throws IOException {
        for (SendReceipt receipt : confirmed()) {
            receipts.print(receipt);
        }
        receipts.flush();
        Terminal.note("Sent %s%s in one atomic write.%s"
                .formatted(
                        Terminal.count(messages, "message"),
                        acks == 0 ? "" : " and " + Terminal.count(acks, "ack"),
                        receipts.remarks()));
    }

    private List<SendReceipt> confirmed() {
        try {
            return messages + acks == 0 ? List.of() : write.commit().join();
        } catch (CompletionException e) {
            boolean unknown = FurrowException.of(e) instanceof SendException failed
                    && failed.outcome() == SendException.Outcome.UNKNOWN;
            throw new CommandException(
                    CommandException.describe(e) + (unknown ? ". Either all of it took effect, or none" : NOTHING));
        }
    }
}
