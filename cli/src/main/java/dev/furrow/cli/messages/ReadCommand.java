package dev.furrow.cli.messages;

import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Progress;
import dev.furrow.cli.shell.Times;
import dev.furrow.client.From;
import dev.furrow.client.Furrow;
import dev.furrow.client.Reader;
import dev.furrow.client.StoredMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow read}. */
@Command(description = "Print a topic's messages, with no group and no effect on any.", sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ReadCommand implements Callable<Integer> {
    private static final Duration WAIT = Duration.ofSeconds(10);

    @Parameters(paramLabel = "TOPIC", description = "The topic.")
    String topic;

    @Option(names = "--queue", paramLabel = "Q", description = "Only this queue. Queues count from 0.")
    @Nullable
    Integer queue;

    @Option(
            names = "--from",
            paramLabel = "START",
            description = "earliest (the default), latest, an OFFSET or a TIME. " + Times.HELP)
    String from = "earliest";

    @Option(names = "--follow", description = "Wait for new messages at the end.")
    boolean follow;

    @Option(names = "--count", paramLabel = "N", description = "Stop after this many messages.")
    long count = Long.MAX_VALUE;

    @Mixin
    Connection connection;

    @Override
    public Integer call() {
        From start = Times.place("--from", from);
        Options.requireRange("--count", count, 1, Long.MAX_VALUE);
        if (queue != null) {
            Options.requireRange("--queue", queue, 0, Long.MAX_VALUE);
        }
        try (Furrow furrow = connection.connect()) {
            Reader.Builder options = furrow.reader(topic).from(start).follow(follow);
            try (Reader reader = (queue == null ? options : options.queue(queue)).open()) {
                printAll(reader, Printer.open(connection.json()));
            }
        } catch (IOException e) {
            // As with `read | head`: the other end has all that it wants.
            if (!"Broken pipe".equals(e.getMessage())) {
                throw new CommandException("cannot write to stdout (" + e.getMessage() + "): the output is incomplete");
            }
        }
        return ExitCode.OK;
    }

    private void printAll(Reader reader, Printer printer) throws IOException {
        AtomicLong printed = new AtomicLong();
        try (Progress unused = new Progress("Read", printed::get, true)) {
            while (printed.get() < count && !reader.atEnd()) {
                List<StoredMessage> messages = reader.read(WAIT);
                int wanted = (int) Math.min(messages.size(), count - printed.get());
                for (StoredMessage message : messages.subList(0, wanted)) {
                    printer.print(message);
                }
                printer.flush();
                printed.addAndGet(wanted);
            }
        }
    }
}
