package dev.furrow.cli.messages;

import dev.furrow.cli.shell.CommandException;
import java.util.concurrent.CompletableFuture;

/** Follows the acks that a sink has sent, so that the command succeeds only once they are confirmed. */
final class Settlements {
    private final CompletableFuture<Void> broken;
    private CompletableFuture<Void> all = CompletableFuture.completedFuture(null);

    /** Fails {@code broken} if an ack fails. */
    Settlements(CompletableFuture<Void> broken) {
        this.broken = broken;
    }

    synchronized void add(CompletableFuture<Void> ack) {
        all = CompletableFuture.allOf(all, ack.exceptionally(error -> {
            CommandException failure = new CommandException(
                    "an ack was not confirmed, so its messages may come again: " + CommandException.describe(error));
            broken.completeExceptionally(failure);
            throw failure;
        }));
    }

    synchronized CompletableFuture<Void> confirmed() {
        return all;
    }
}
