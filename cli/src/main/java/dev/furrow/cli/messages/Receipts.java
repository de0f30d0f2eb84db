package dev.furrow.cli.messages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.cli.shell.Terminal;
import dev.furrow.cli.shell.Times;
import dev.furrow.client.SendReceipt;
import java.io.Flushable;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What {@code send} tells of confirmed messages. Stdout gets a JSON line for each, or else the handle of each held one. */
final class Receipts implements Flushable {
    private final OutputStream out = Terminal.openOutput();
    private final @Nullable JsonLines json;
    private long held;
    private long duplicates;

    Receipts(boolean json) throws IOException {
        this.json = json ? new JsonLines(out) : null;
    }

    void print(SendReceipt receipt) throws IOException {
        held += receipt.isHeld() ? 1 : 0;
        duplicates += receipt.isDuplicate() ? 1 : 0;
        if (json != null) {
            json.print(receipt);
        } else if (receipt.isHeld()) {
            out.write((receipt.handle() + "\n").getBytes(UTF_8));
        }
    }

    /** Tells all about the one message of a command. */
    void printOnly(SendReceipt receipt) throws IOException {
        print(receipt);
        flush();
        if (json == null) {
            String what = receipt.isDuplicate()
                    ? "Stored nothing, as %s has taken this idempotency key: queue %d, %s."
                    : "Sent 1 message to %s: queue %d, %s.";
            Terminal.note(what.formatted(receipt.topic(), receipt.queue(), place(receipt)));
        }
    }

    /** Sentences, each after a space, on the messages that did not simply join their queue. */
    String remarks() {
        return (held == 0 ? "" : String.format(Locale.ROOT, " Held: %,d.", held))
                + (duplicates == 0
                        ? ""
                        : String.format(Locale.ROOT, " Duplicates, not stored again: %,d.", duplicates));
    }

    @Override
    public void flush() throws IOException {
        (json != null ? json : out).flush();
    }

    private static String place(SendReceipt receipt) {
        Instant due = receipt.due();
        if (due != null) {
            return "due at " + Times.format(due);
        }
        return receipt.isHeld() ? "hidden until 'furrow transaction commit HANDLE'" : "offset " + receipt.offset();
    }
}
