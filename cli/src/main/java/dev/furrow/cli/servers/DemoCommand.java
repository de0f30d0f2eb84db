package dev.furrow.cli.servers;

import ch.qos.logback.classic.Level;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Signals;
import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.node.Layout;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

/** {@code furrow demo}: gives the story a cluster, and clears it away however the story ends. */
@Command(
        description = {
            "Kill the leader of 3 brokers under load, and count what was lost.",
            "It uses a temporary folder and free ports, and exits 0 only if nothing was lost."
        })
public final class DemoCommand implements Callable<Integer> {
    private static final int BROKERS = 3;

    @Override
    public Integer call() throws IOException {
        Logging.toStderr(Level.OFF);
        CompletableFuture<Void> stop = Signals.stopRequest();
        Settings settings = Settings.NONE
                .with(Setting.PORT, Layout.onFreePorts(1, 1, BROKERS).basePort())
                .with(Setting.SEGMENT_SIZE, "16MiB");
        Path root = Files.createTempDirectory("furrow-demo-");
        Terminal.note("Starting a name server and " + BROKERS + " brokers in " + root + " ...");
        try (LocalCluster cluster = LocalCluster.start(new ClusterFolder(root).prepare(BROKERS, 1, settings))) {
            if (cluster.awaitReady(stop)) {
                CompletableFuture.anyOf(stop, Tasks.start("demo", new Demo(cluster)::run))
                        .join();
            }
            if (stop.isDone()) {
                throw new CommandException("the demo was stopped by a signal");
            }
        } finally {
            MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
        }
        return ExitCode.OK;
    }
}
