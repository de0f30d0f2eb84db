package dev.furrow.client.produce;

import dev.furrow.client.SendReceipt;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The future of one send. It is its own list node, so that a message costs one object while it waits. */
final class PendingSend extends CompletableFuture<SendReceipt> {
    final long sequence;

    @Nullable
    PendingSend next;

    PendingSend(long sequence) {
        this.sequence = sequence;
    }

    /** Returns the next, and lets go of it: a caller who keeps this future should not keep the others. */
    @Nullable
    PendingSend unlink() {
        PendingSend following = next;
        next = null;
        return following;
    }
}
