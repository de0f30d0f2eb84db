package dev.furrow.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class BackgroundTest {
    private static final Path SCHEDULING = Path.of("/proc/thread-self/sched");

    @Test
    void aBackgroundLoopHasALongerSliceAndTheSameShare() throws Exception {
        assumeTrue(Files.exists(SCHEDULING) && hasOwnSlices(), "needs Linux 6.12 or later");
        CompletableFuture<List<String>> seen = new CompletableFuture<>();
        Loop.Cycle look = () -> {
            seen.complete(Files.readAllLines(SCHEDULING));
            return Loop.UNTIL_WOKEN;
        };

        try (Loop loop = Loop.background("looker", look, seen::completeExceptionally)) {
            loop.start();
            List<String> own = Files.readAllLines(SCHEDULING);

            assertThat(value(seen.get(), "se.slice")).isEqualTo(10_000_000).isGreaterThan(value(own, "se.slice"));
            assertThat(value(seen.get(), "prio")).isEqualTo(value(own, "prio"));
        }
    }

    private static boolean hasOwnSlices() throws IOException {
        String[] version = System.getProperty("os.version").split("\\D", -1);
        return 1000 * Integer.parseInt(version[0]) + Integer.parseInt(version[1]) >= 6012
                && Files.readString(SCHEDULING).contains("se.slice");
    }

    private static long value(List<String> lines, String name) {
        return lines.stream()
                .filter(line -> line.startsWith(name + " "))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow();
    }
}
