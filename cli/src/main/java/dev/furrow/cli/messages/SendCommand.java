package dev.furrow.cli.messages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.api.Limits;
import dev.furrow.batch.Compression;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Progress;
import dev.furrow.cli.shell.Signals;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.SendReceipt;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow send}. */
@Command(
        description = {
            "Send a message, a file, or each line of stdin.",
            "Exits 0 only if every message was confirmed. With --json, stdin holds JSON Lines, and stdout gets a receipt"
                    + " for each message."
        },
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class SendCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic, which must exist.")
    String topic;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "BODY",
            description = "Without it, each non-empty line of stdin.")
    @Nullable
    String body;

    @Option(names = "--file", paramLabel = "F", description = "Send this file as one message.")
    @Nullable
    Path file;

    @Option(names = "--key", paramLabel = "K", description = "Messages with the same key go to the same queue.")
    @Nullable
    String key;

    @Option(names = "--tag", paramLabel = "T", description = "A label for the messages.")
    @Nullable
    String tag;

    @Option(names = "--header", paramLabel = "K=V", description = "A header. Repeat it for more.")
    Map<String, String> headers = new LinkedHashMap<>();

    @Option(
            names = "--compression",
            paramLabel = "CODEC",
            description = "none (the default), lz4, zstd, snappy or gzip.")
    Compression compression = Compression.NONE;

    @Mixin
    Connection connection;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Options.require(body == null || file == null, "give either a BODY or --file, not both");
        byte[] single = file != null ? readFile(file) : body != null ? body.getBytes(UTF_8) : null;
        Envelope envelope = new Envelope(topic, key, tag, headers);
        try (Furrow furrow = connection.connect();
                Producer producer = furrow.newProducer()
                        .compression(compression)
                        .stopOnFailure()
                        .build()) {

            // Refuses an unknown topic or a bad key now, not when the first line comes.
            producer.check(envelope.open().body(new byte[0]));
            JsonLines receipts = connection.json() ? new JsonLines(Terminal.openOutput()) : null;
            if (single != null) {
                sendOne(producer, envelope.open().body(single), receipts);
            } else {
                sendLines(producer, envelope, receipts);
            }
        }
        return ExitCode.OK;
    }

    private void sendOne(Producer producer, Message message, @Nullable JsonLines receipts) throws IOException {
        SendReceipt receipt = producer.send(message).join();
        if (receipts != null) {
            receipts.print(receipt);
            receipts.flush();
        } else {
            Terminal.note(
                    "Sent 1 message to %s: queue %d, offset %d.".formatted(topic, receipt.queue(), receipt.offset()));
        }
    }

    private void sendLines(Producer producer, Envelope envelope, @Nullable JsonLines receipts)
            throws IOException, InterruptedException {
        if (Terminal.stdinIsTerminal()) {
            Terminal.note("Type a message on each line. Ctrl-D ends.");
        }
        InputStream stdin = new FileInputStream(FileDescriptor.in);
        Message.Builder plain = envelope.open();
        LineSender sender = receipts == null
                ? new LineSender(producer, new Lines(stdin, Limits.BODY_BYTES), plain::body, null)
                : new LineSender(
                        producer,
                        new Lines(stdin, JsonLines.LINE_BYTES),
                        line -> JsonLines.parse(line, envelope),
                        receipts);
        try (Progress unused =
                new Progress("Sent", Terminal.stdinIsTerminal() ? () -> 0 : sender::confirmed, receipts != null)) {
            sender.run(Signals.stopRequest());
        }
        Terminal.note("Sent " + Terminal.count(sender.confirmed(), "message") + " to " + topic + ".");
    }

    private static byte[] readFile(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new CommandException(file + " is a folder: give --file a file");
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(Limits.BODY_BYTES + 1);
            if (bytes.length > Limits.BODY_BYTES) {
                throw new CommandException(
                        "%s is over the limit of %d MiB for a body: split it, or pipe it to send its lines"
                                .formatted(file, Limits.BODY_BYTES >> 20));
            }
            return bytes;
        }
    }
}
