package dev.furrow.cli.servers;

import ch.qos.logback.classic.Level;
import dev.furrow.cli.shell.Signals;
import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.node.BrokerNode;
import dev.furrow.node.Node;
import dev.furrow.node.security.SecurityFiles;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.Settings;
import dev.furrow.node.settings.SettingsFile;
import dev.furrow.rpc.Address;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs one node in the foreground, until a signal. */
@Command(
        sortOptions = false,
        abbreviateSynopsis = true,
        footer = "%nEach flag is also a key of the file and a variable: --http-port, http-port and FURROW_HTTP_PORT. A"
                + " flag wins over a variable, and a variable over the file.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
abstract class NodeCommand implements Callable<Integer> {
    static final String CHILD_FLAG = "--child";

    @Option(names = "--config", paramLabel = "FILE", description = "A YAML file of settings.")
    @Nullable
    Path config;

    /** How {@code start} runs a node: it logs to its folder, and stops when its stdin closes as the parent dies. */
    @Option(names = CHILD_FLAG, hidden = true)
    boolean child;

    private SettingOptions options;

    abstract List<Setting<?>> known();

    abstract Node start(Settings settings) throws IOException;

    @Spec
    void addOptions(CommandSpec command) {
        options = SettingOptions.addTo(command, known());
    }

    @Override
    public Integer call() throws IOException {
        Settings saved = config == null ? Settings.NONE : new SettingsFile(config).read(known());
        Settings settings = saved.overriddenBy(options.given());
        CompletableFuture<?> stop = Signals.stopRequest();
        if (child) {
            Logging.toFile(settings.get(Setting.DATA).orElseThrow());
            stop = CompletableFuture.anyOf(
                    stop, Tasks.start("parent", () -> System.in.transferTo(OutputStream.nullOutputStream())));
        } else {
            Logging.toStderr(Level.INFO);
        }
        try (Node node = start(settings)) {
            Terminal.print("%s is listening: gRPC %s, HTTP %s%s"
                    .formatted(
                            node.name(),
                            node.address(),
                            url(settings, node.httpAddress()),
                            node instanceof BrokerNode broker ? ", RocketMQ " + broker.gatewayAddress() : ""));
            stop.join();
        }
        return ExitCode.OK;
    }

    static String url(Settings settings, Address http) {
        return (SecurityFiles.areGiven(settings) ? "https://" : "http://") + http;
    }
}
