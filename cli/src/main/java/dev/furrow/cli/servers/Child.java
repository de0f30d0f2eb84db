package dev.furrow.cli.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.cli.servers.ClusterFolder.Planned;
import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.node.settings.SettingsFile;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/** A node in a process of its own. It goes through the launcher, so it has the JVM flags of a node run by hand. */
final class Child {
    private static final String ERROR_PREFIX = "error: ";

    private final Process process;
    private final CompletableFuture<String> ending;

    Child(Planned node) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                        Launcher.script(),
                        node.place().isBroker() ? "broker" : "nameserver",
                        "--config=" + node.folder().resolve(SettingsFile.NAME),
                        NodeCommand.CHILD_FLAG)
                .redirectOutput(Redirect.DISCARD);
        // A variable would override the file, and give every node the same value.
        node.place().known().forEach(setting -> builder.environment().remove(setting.variable()));
        process = builder.start();
        ending = watch(node.place().name(), node.folder().resolve(Logging.FILE), process);
    }

    private static CompletableFuture<String> watch(String name, Path log, Process process) {
        AtomicReference<String> reason = new AtomicReference<>("see " + log);
        return Tasks.start(name, () -> {
                    try (BufferedReader stderr = process.errorReader(UTF_8)) {
                        for (String line = stderr.readLine(); line != null; line = stderr.readLine()) {
                            if (line.startsWith(ERROR_PREFIX)) {
                                reason.set(line.substring(ERROR_PREFIX.length()));
                            } else {
                                Terminal.note(name + ": " + line);
                            }
                        }
                    }
                })
                .exceptionally(closed -> null)
                .thenCompose(read -> process.onExit())
                .thenApply(exited -> name + " exited with status " + exited.exitValue() + ": " + reason.get());
    }

    /** Completes, with a line that says how, when the process has ended. */
    CompletableFuture<String> ending() {
        return ending;
    }

    long pid() {
        return process.pid();
    }

    void askToStop() {
        process.toHandle().destroy();
    }

    /** Waits for the process to end, and kills it with SIGKILL if it takes longer than {@code grace}. */
    void killAfter(Duration grace) {
        if (!Tasks.await(process.onExit(), grace)) {
            process.toHandle().destroyForcibly();
            process.onExit().join();
        }
    }
}
