package dev.furrow.cli.messages;

import dev.furrow.api.Limits;
import dev.furrow.batch.Compression;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Progress;
import dev.furrow.cli.shell.Signals;
import dev.furrow.cli.shell.Table;
import dev.furrow.client.Furrow;
import dev.furrow.client.Listener;
import dev.furrow.client.Producer;
import dev.furrow.node.settings.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code furrow perf}. */
@Command(
        description = {
            "Load a running cluster, and print rate and latency.",
            "It uses a topic and a group of its own, and deletes them afterwards."
        },
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class PerfCommand implements Callable<Integer> {
    private static final Duration DEFAULT_DURATION = Duration.ofSeconds(10);
    /** A run that was given no end must not fill a disk. */
    private static final long DEFAULT_BYTES = 512 << 20;

    private static final int CONSUMERS_MAX = 256;

    @Option(names = "--size", paramLabel = "SIZE", description = "The size of each body. Default: 1KiB.")
    String size = "1KiB";

    @Option(names = "--count", paramLabel = "N", description = "Stop after this many messages.")
    @Nullable
    Long count;

    @Option(
            names = "--duration",
            paramLabel = "D",
            description = "Stop after this long. With neither this nor --count: after 10s or 512MiB.")
    @Nullable
    Duration duration;

    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Messages a second. Default: as many as possible, so that latency is mostly queueing.")
    long rate;

    @Option(names = "--queues", paramLabel = "N", description = "Default: 16.")
    int queues = 16;

    @Option(names = "--consumers", paramLabel = "N", description = "Default: 1. With 0 it only sends.")
    int consumers = 1;

    @Option(
            names = "--compression",
            paramLabel = "CODEC",
            description = "none (the default), lz4, zstd, snappy or gzip.")
    Compression compression = Compression.NONE;

    @Mixin
    Connection connection;

    @Override
    public Integer call() throws IOException {
        int bodyBytes = Units.size(size, Long.BYTES, Limits.BODY_BYTES);
        long messages = count != null ? count : duration != null ? Long.MAX_VALUE : DEFAULT_BYTES / bodyBytes;
        Options.requireRange("--count", messages, 1, Long.MAX_VALUE);
        Options.requireRange("--rate", rate, 0, Long.MAX_VALUE);
        Options.requireRange("--queues", queues, 1, Limits.QUEUES_PER_TOPIC);
        Options.requireRange("--consumers", consumers, 0, CONSUMERS_MAX);
        String name = "perf-" + Integer.toHexString(ThreadLocalRandom.current().nextInt());
        Load load = new Load(name, bodyBytes, messages, rate);
        try (Furrow furrow = connection.connect()) {
            CompletableFuture<Void> stopRequest = Signals.stopRequest();
            furrow.admin().createTopic(name, queues);
            try {
                furrow.admin().createGroup(name);
                run(furrow, name, load, stopRequest);
            } finally {
                furrow.admin().deleteTopic(name);
                furrow.admin().deleteGroup(name);
            }
        }
        report(load, bodyBytes);
        return ExitCode.OK;
    }

    private void run(Furrow furrow, String name, Load load, CompletableFuture<Void> stopRequest) {
        List<Listener> listeners = new ArrayList<>();
        try (Producer producer = furrow.newProducer().compression(compression).build();
                Progress unused = new Progress("Sent", load.confirmed()::count, false)) {
            for (int i = 0; i < consumers; i++) {
                listeners.add(furrow.consumer(name).topic(name).listen(load::receive));
            }
            listeners.forEach(listener -> listener.subscribed().join());
            Duration limit = duration == null && count == null ? DEFAULT_DURATION : duration;
            load.send(
                    producer,
                    limit == null
                            ? stopRequest
                            : stopRequest.copy().completeOnTimeout(null, limit.toMillis(), TimeUnit.MILLISECONDS));
            if (consumers > 0 && !load.awaitReceived(Connection.PATIENCE)) {
                throw new CommandException("only %d of %d confirmed messages arrived: see 'furrow cluster status'"
                        .formatted(load.received().count(), load.confirmed().count()));
            }
        } finally {
            listeners.forEach(Listener::close);
        }
    }

    private void report(Load load, int bodyBytes) throws IOException {
        Json json = new Json().put("body_bytes", bodyBytes);
        Table table = new Table("", "MESSAGES", "MSG/S", "MB/S", "P50 MS", "P99 MS", "P99.9 MS", "MAX MS");
        for (Load.Meter meter :
                consumers > 0 ? List.of(load.confirmed(), load.received()) : List.of(load.confirmed())) {
            double megabytes = Math.round(meter.perSecond() * (double) bodyBytes / 1e5) / 10.0;
            json.put(
                    meter.name(),
                    new Json()
                            .put("messages", meter.count())
                            .put("messages_per_second", meter.perSecond())
                            .put("megabytes_per_second", megabytes)
                            .put("p50_ms", meter.millisAt(50))
                            .put("p99_ms", meter.millisAt(99))
                            .put("p999_ms", meter.millisAt(99.9))
                            .put("max_ms", meter.millisAt(100)));
            table.row(
                    meter.name(),
                    String.format(Locale.ROOT, "%,d", meter.count()),
                    String.format(Locale.ROOT, "%,d", meter.perSecond()),
                    megabytes,
                    meter.millisAt(50),
                    meter.millisAt(99),
                    meter.millisAt(99.9),
                    meter.millisAt(100));
        }
        if (connection.json()) {
            json.print();
        } else {
            table.print();
        }
    }
}
