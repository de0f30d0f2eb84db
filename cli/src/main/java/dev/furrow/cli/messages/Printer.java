package dev.furrow.cli.messages;

import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.StoredMessage;
import java.io.Flushable;
import java.io.IOException;
import java.io.OutputStream;

/** Writes messages to stdout, one on each line. They have left the process only once {@link #flush} returns. */
interface Printer extends Flushable {
    void print(StoredMessage message) throws IOException;

    static Printer open(boolean json) throws IOException {
        return json ? new JsonLines(Terminal.openOutput()) : new Bodies(Terminal.openOutput());
    }

    /** Each body as it is, and a newline. */
    record Bodies(OutputStream out) implements Printer {
        @Override
        public void print(StoredMessage message) throws IOException {
            out.write(message.body());
            out.write('\n');
        }

        @Override
        public void flush() throws IOException {
            out.flush();
        }
    }
}
