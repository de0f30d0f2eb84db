package dev.furrow.deploy.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.deploy.Distribution;
import dev.furrow.deploy.Run;
import dev.furrow.deploy.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Runs a page's shell blocks in Bash, step by step, on a shell's own ports. A command that runs until it is stopped is
 * a step, and so are the lines of a block between such commands.
 */
final class Walk implements AutoCloseable {
    /** {@code ServersIT} runs the demo, and smaller clusters of either shape. The others are not Furrow's. */
    private static final Pattern LEFT_OUT =
            Pattern.compile("(\\./)?furrow (demo|start --brokers 3 --shards 2)|(mvn|grpcurl) .*");

    private static final Pattern LASTING =
            Pattern.compile("(\\./)?furrow (start|broker|receive(?!.*--(count|idle))).*|java .*");

    /** What would reach beyond the shell's folder and ports. */
    private static final Pattern OUTSIDE = Pattern.compile("://|:\\d{4}|--server|--bind|-port| ~| /(?!dev/null)");

    final Page page;
    final Shell shell;

    private final Deque<String> steps = new ArrayDeque<>();
    private final List<Path> links = new ArrayList<>();

    Walk(Page page, Shell shell) throws IOException {
        this.page = page;
        this.shell = shell;
        page.blocks("sh").forEach(this::addSteps);
        link("furrow", Distribution.launcher());
        shell.export("FURROW_SEGMENT_SIZE", "4MiB");
        shell.export(
                "PATH",
                String.join(
                        ":",
                        Distribution.launcher().getParent().toString(),
                        Path.of(System.getProperty("java.home"), "bin").toString(),
                        System.getenv("PATH"),
                        Files.createDirectory(shell.path("programs")).toString()));
    }

    void link(String name, Path target) throws IOException {
        links.add(Files.createSymbolicLink(shell.path(name), target));
    }

    /** Provides a program that the page takes for granted, unless the machine has it. */
    void standIn(String program, String script) throws IOException {
        Files.setPosixFilePermissions(
                Files.writeString(shell.path("programs/" + program), "#!/bin/sh\n" + script),
                PosixFilePermissions.fromString("rwx------"));
    }

    /** Starts the next step. Unless that is a lasting one, its exit status counts the commands that failed. */
    Run next() throws IOException {
        String step = steps.remove();
        assertThat(step).doesNotContainPattern(OUTSIDE);
        if (!LASTING.matcher(step).matches()) {
            shell.export("STEP", "failed=0; trap '((++failed))' ERR\n" + step + "exit $failed");
        } else if (step.startsWith("java ")) {
            shell.export("STEP", "exec " + step + " " + shell.address(0));
        } else {
            shell.export("STEP", "exec " + step + (step.contains("furrow start") ? " --port " + shell.port(0) : ""));
        }
        return shell.script("exec bash -o pipefail -c \"$STEP\"");
    }

    void assertDone() {
        assertThat(steps).as("the steps of %s that its story leaves out", page).isEmpty();
    }

    /** JUnit would warn of each link as it deletes the folder. */
    @Override
    public void close() throws IOException {
        for (Path link : links) {
            Files.delete(link);
        }
    }

    private void addSteps(String block) {
        StringBuilder lines = new StringBuilder();
        for (String line : block.replaceAll("(?m)\\\\\n|(^| +)# .*", "").lines().toList()) {
            if (line.isBlank() || LEFT_OUT.matcher(line).matches()) {
                continue;
            }
            if (LASTING.matcher(line).matches()) {
                endStep(lines);
                steps.add(line);
            } else {
                lines.append(line).append('\n');
            }
        }
        endStep(lines);
    }

    private void endStep(StringBuilder lines) {
        if (!lines.isEmpty()) {
            steps.add(lines.toString());
            lines.setLength(0);
        }
    }
}
