package dev.furrow.cli.servers;

import ch.qos.logback.classic.Level;
import dev.furrow.cli.servers.ClusterFolder.Plan;
import dev.furrow.cli.servers.ClusterFolder.Planned;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Signals;
import dev.furrow.cli.shell.Table;
import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.node.BrokerNode;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.Settings;
import dev.furrow.node.settings.Units;
import dev.furrow.rpc.Address;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code furrow start}. */
@Command(
        description = {
            "Run a cluster on this machine, in the foreground.",
            "Run again on the same folder, it restarts the same cluster."
        },
        sortOptions = false,
        abbreviateSynopsis = true)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class StartCommand implements Callable<Integer> {
    private static final int SHARDS_MAX = 16;
    /** Ctrl-C reaches the children too, and one of them may end before this process has seen it. */
    private static final Duration SIGNAL_SPREAD = Duration.ofMillis(200);

    @Option(
            names = "--brokers",
            paramLabel = "1|3|5",
            description = "Brokers in each shard. With more than 1, each node is a child process. Default: 1.")
    @Nullable
    Integer brokers;

    @Option(names = "--shards", paramLabel = "N", description = "Default: 1.")
    @Nullable
    Integer shards;

    private SettingOptions options;

    @Spec
    void addOptions(CommandSpec command) {
        options = SettingOptions.addTo(
                command,
                List.of(
                        Setting.DATA.withHelp("The folder that holds each node's folder. Default: ./furrow-data."),
                        Setting.PORT.withHelp(
                                "The name server's port. Broker N listens 10 * N above it. Default: 7700."),
                        Setting.GATEWAY_PORT.withHelp(
                                "The first broker's port for RocketMQ's clients. The others follow it. Default: 8081."),
                        Setting.FLUSH,
                        Setting.APPEND,
                        Setting.BULK_LANE,
                        Setting.SEGMENT_SIZE,
                        Setting.MAX_LOG_SIZE,
                        Setting.BIND,
                        Setting.TLS,
                        Setting.USERS,
                        Setting.CONSOLE_HOSTS,
                        Setting.INSECURE));
    }

    @Override
    public Integer call() throws IOException {
        Options.require(brokers == null || List.of(1, 3, 5).contains(brokers), "--brokers must be 1, 3 or 5");
        if (shards != null) {
            Options.requireRange("--shards", shards, 1, SHARDS_MAX);
        }
        Settings given = options.given();
        Path root = given.get(Setting.DATA)
                .orElse(Setting.DEFAULT_DATA)
                .toAbsolutePath()
                .normalize();
        Logging.toStderr(Level.WARN);
        Plan plan = new ClusterFolder(root).prepare(brokers, shards, given);
        CompletableFuture<Void> stop = Signals.stopRequest();
        try (LocalCluster cluster = LocalCluster.start(plan)) {
            if (cluster.awaitReady(stop)) {
                announce(root, plan, cluster);
                if (cluster.children().isEmpty()) {
                    BrokerNode.tuneProcess();
                }
                supervise(cluster.children(), stop);
            }
        }
        return ExitCode.OK;
    }

    private static void announce(Path root, Plan plan, LocalCluster cluster) {
        Table table = new Table("NODE", "GRPC", "METRICS AND HEALTH", "ROCKETMQ", "PID");
        for (Planned node : plan.nodes()) {
            String name = node.place().name();
            table.row(
                    name,
                    node.endpoints().grpc(),
                    url(node, node.endpoints().http()),
                    node.place().isBroker() ? node.endpoints().gateway() : "-",
                    cluster.pid(name));
        }
        table.print();
        Planned nameServer = plan.nodes().get(0);
        Terminal.print("The console is at "
                + url(
                        nameServer,
                        new Address(
                                nameServer.endpoints().local().host(),
                                nameServer.endpoints().http().port()))
                + "/");
        String flush =
                Units.word(plan.nodes().get(1).settings().get(Setting.FLUSH).orElseThrow());
        Terminal.print("Furrow is ready at %s (flush %s, data in %s). Ctrl-C stops it."
                .formatted(cluster.server(), flush, root));
    }

    private static String url(Planned node, Address http) {
        return NodeCommand.url(node.settings(), http);
    }

    /** Reports each child that ends and restarts none, until {@code stop} or until none is left. */
    private static void supervise(List<Child> children, CompletableFuture<Void> stop) {
        CompletableFuture<?>[] reported = children.stream()
                .map(child -> child.ending().thenAcceptAsync(how -> {
                    if (!Tasks.await(stop, SIGNAL_SPREAD)) {
                        Terminal.note(how);
                    }
                }))
                .toArray(CompletableFuture<?>[]::new);
        (children.isEmpty() ? stop : CompletableFuture.anyOf(stop, CompletableFuture.allOf(reported))).join();
        if (!stop.isDone()) {
            throw new CommandException("every node has stopped: run 'furrow start' again to restart them");
        }
    }
}
