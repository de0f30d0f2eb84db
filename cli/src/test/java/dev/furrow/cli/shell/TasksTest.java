package dev.furrow.cli.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class TasksTest {
    private static final Duration MOMENT = Duration.ofMillis(1);

    @Test
    void pollingLeavesNothingOnTheFuture() {
        CompletableFuture<Void> running = new CompletableFuture<>();
        for (int poll = 0; poll < 10; poll++) {
            assertThat(Tasks.await(running, MOMENT)).isFalse();
        }
        assertThat(Tasks.await(running, MOMENT.negated())).isFalse();
        assertThat(running.getNumberOfDependents()).isZero();
    }

    @Test
    void anyEndCounts() {
        CompletableFuture<Void> cancelled = new CompletableFuture<>();
        cancelled.cancel(false);
        assertThat(Tasks.await(cancelled, MOMENT)).isTrue();
        assertThat(Tasks.await(CompletableFuture.failedFuture(new IOException()), MOMENT))
                .isTrue();
        assertThat(Tasks.await(CompletableFuture.completedFuture(1), Duration.ZERO))
                .isTrue();
    }
}
