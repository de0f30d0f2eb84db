package dev.furrow.cli.shell;

import dev.furrow.client.Furrow;
import dev.furrow.client.FurrowException;
import dev.furrow.rpc.Address;
import java.time.Duration;
import java.util.logging.LogManager;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that every client takes. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class Connection extends JsonOption {
    /** How long a client that has connected waits for routes or a leader. */
    public static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final String DEFAULT_SERVER = "localhost:7700";

    @Option(
            names = "--server",
            paramLabel = "HOST:PORT",
            description = "Any nodes, with commas between them. Default: FURROW_SERVER, or " + DEFAULT_SERVER + ".")
    @Nullable
    String server;

    public Furrow connect() {
        String servers = Stream.of(
                        server,
                        command.root().findOption("--server").<String>getValue(),
                        System.getenv("FURROW_SERVER"))
                .filter(given -> given != null && !given.isBlank())
                .findFirst()
                .orElse(DEFAULT_SERVER);
        Address.parseList(servers);
        silenceLibraries();
        try {
            return Furrow.builder(servers).timeout(PATIENCE).connect();
        } catch (FurrowException e) {
            throw new CommandException(e.getMessage() + ". Run 'furrow start', or name a node with --server");
        }
    }

    /** A client reports its failures itself, and starts sooner without Logback. */
    public static void silenceLibraries() {
        System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
        System.setProperty("slf4j.internal.verbosity", "ERROR");
        LogManager.getLogManager().reset();
    }
}
