package dev.furrow.cli.messages;

import dev.furrow.api.Limits;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Progress;
import dev.furrow.cli.shell.Signals;
import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Times;
import dev.furrow.client.ConsumerBuilder;
import dev.furrow.client.From;
import dev.furrow.client.Furrow;
import dev.furrow.client.Listener;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow receive}. */
@Command(
        description = {
            "Share a topic's messages with the rest of a group.",
            "Prints each body and a newline, and acks it once it is written out."
        },
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ReceiveCommand implements Callable<Integer> {
    private static final Duration TICK = Duration.ofMillis(20);
    private static final int CONCURRENCY_MAX = 1000;

    @Parameters(paramLabel = "TOPIC", description = "The topic.")
    String topic;

    @Option(names = "--group", required = true, paramLabel = "G", description = "The group, created on first use.")
    String group;

    @Option(names = "--count", paramLabel = "N", description = "Stop after this many deliveries.")
    @Nullable
    Long count;

    @Option(names = "--idle", paramLabel = "D", description = "Stop after this long subscribed with no message.")
    @Nullable
    Duration idle;

    @Option(
            names = "--lease",
            paramLabel = "D",
            description = "How long this consumer's messages wait if it dies. Default: 10s.")
    @Nullable
    Duration lease;

    @Option(
            names = "--from",
            paramLabel = "START",
            description = "Where a group that is new to the topic starts: earliest (the default), latest or a TIME. "
                    + Times.HELP)
    String from = "earliest";

    @Option(
            names = "--tag",
            paramLabel = "T",
            description = "Only messages with this tag. Repeat it for more. The whole group passes over the others.")
    List<String> tags = new ArrayList<>();

    @Option(
            names = "--where",
            paramLabel = "SQL",
            description = "Only messages whose headers pass this, such as \"region = 'eu' AND amount > 100\".")
    @Nullable
    String where;

    @Option(
            names = "--exec",
            paramLabel = "CMD",
            description = "Pipe each body to this shell command. Status 0 acks, and any other fails the attempt. It has"
                    + " FURROW_ATTEMPT and FURROW_RECEIPT.")
    @Nullable
    String exec;

    @Option(names = "--concurrency", paramLabel = "N", description = "With --exec: how many run at once. Default: 1.")
    int concurrency = 1;

    @Mixin
    Connection connection;

    @Override
    public Integer call() throws IOException {
        From start = Times.start("--from", from);
        checkOptions();
        try (Furrow furrow = connection.connect()) {
            Sink sink = exec != null ? new ExecSink(exec) : new PrintSink(furrow, Printer.open(connection.json()));
            CompletableFuture<Void> stopRequest = Signals.stopRequest();
            CompletableFuture<Void> acked;
            // Closing the listener releases whatever the sink has not settled.
            try (Listener listener = consumer(furrow).from(start).listen(sink);
                    Progress unused = new Progress("Received", sink::finished, true)) {
                try {
                    watch(listener, sink, CompletableFuture.anyOf(stopRequest, listener.stopped(), sink.broken()));
                } finally {
                    acked = sink.stop();
                }
            }
            acked.join();
        }
        return ExitCode.OK;
    }

    private void checkOptions() {
        Options.requireRange("--concurrency", concurrency, 1, CONCURRENCY_MAX);
        Options.require(concurrency == 1 || exec != null, "--concurrency needs --exec");
        Options.require(exec == null || !exec.isBlank(), "--exec is empty, and would ack every message unread");
        Options.require(where == null || !where.isBlank(), "--where is empty: leave it out to receive everything");
        Options.require(idle == null || !idle.isZero(), "--idle must be more than 0");
        if (count != null) {
            Options.requireRange("--count", count, 1, Long.MAX_VALUE);
        }
        if (lease != null) {
            Limits.checkLease(lease);
        }
    }

    private ConsumerBuilder consumer(Furrow furrow) {
        ConsumerBuilder consumer =
                furrow.consumer(group).topic(topic).concurrency(concurrency).tags(tags);
        if (where != null) {
            consumer = consumer.where(where);
        }
        if (lease != null) {
            consumer = consumer.lease(lease);
        }
        return count == null ? consumer : consumer.limit(count);
    }

    /** Returns when it is time to stop, and throws if that is because of a failure. */
    private void watch(Listener listener, Sink sink, CompletableFuture<?> ended) {
        long finished = 0;
        boolean connected = false;
        Duration quiet = Duration.ZERO;
        while (!Tasks.await(ended, TICK)) {
            boolean active = sink.isBusy() || sink.finished() != finished || listener.isConnected() != connected;
            // Counted in ticks, so that time in which this process was suspended is not taken for silence.
            quiet = active ? Duration.ZERO : quiet.plus(TICK);
            finished = sink.finished();
            connected = listener.isConnected();
            if ((count != null && finished >= count)
                    || (connected && idle != null && !active && quiet.compareTo(idle) >= 0)) {
                return;
            }
            if (!connected && quiet.compareTo(Connection.PATIENCE) >= 0) {
                throw new CommandException("a shard of the topic has had no reachable leader for "
                        + Connection.PATIENCE.toSeconds() + " s: see 'furrow cluster status'");
            }
        }
        ended.join();
    }
}
