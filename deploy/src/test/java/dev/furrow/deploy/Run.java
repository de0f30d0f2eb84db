package dev.furrow.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** One process. Its stdin is a pipe, and its stdout and stderr are files. */
public record Run(Process process, Path stdoutFile, Path stderrFile) {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final ObjectMapper JSON = new ObjectMapper();

    public static ConditionFactory await(String what) {
        return Awaitility.await(what).atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(50));
    }

    public Run write(byte[] input) throws IOException {
        process.getOutputStream().write(input);
        process.getOutputStream().flush();
        return this;
    }

    public Run write(String input) throws IOException {
        return write(input.getBytes(UTF_8));
    }

    /** Closes stdin, and waits for the process to exit with {@code status}. */
    public Run exits(int status) throws Exception {
        process.getOutputStream().close();
        assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                .as("exited; stderr: %s", stderr())
                .isTrue();
        assertThat(process.exitValue())
                .as("the exit status; stderr: %s", stderr())
                .isEqualTo(status);
        return this;
    }

    public Run succeeds() throws Exception {
        return exits(0);
    }

    /** Waits for a failure that is one line on stderr, with each of {@code parts} in it. */
    public Run fails(int status, String... parts) throws Exception {
        assertThat(exits(status).stderr()).startsWith("error: ").hasLineCount(1).contains(parts);
        return this;
    }

    /** Waits until the process has printed {@code text}, and fails at once if it exits without that. */
    public Run prints(String text) throws IOException {
        await(text).until(() -> !process.isAlive() || stdout().contains(text));
        assertThat(stdout()).as("stdout; stderr: %s", stderr()).contains(text);
        return this;
    }

    public Run terminate() {
        process.toHandle().destroy();
        return this;
    }

    /** Sends SIGKILL to the process and its children, and waits for it to die. */
    public void kill() {
        // The id of one that has ended may be another process's by now.
        if (!process.isAlive()) {
            return;
        }
        List<ProcessHandle> children = process.descendants().toList();
        children.forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    public String stdout() throws IOException {
        return new String(Files.readAllBytes(stdoutFile), UTF_8);
    }

    public String stderr() throws IOException {
        return new String(Files.readAllBytes(stderrFile), UTF_8);
    }

    /** The lines of stdout that are complete. */
    public List<String> lines() throws IOException {
        String text = stdout();
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }

    public JsonNode json() throws IOException {
        return JSON.readTree(stdout());
    }

    public List<JsonNode> jsonLines() throws IOException {
        return JSON.readerFor(JsonNode.class).<JsonNode>readValues(stdout()).readAll();
    }
}
