package dev.furrow.client;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A consumer's hold on one message or several. Any thread may settle it. Each future completes once the settlement is
 * committed; except for {@link #ack}, it fails with LEASE_LOST when the lease had ended.
 */
public interface Lease {
    /** Done: the group never gets the message again. Acks that travel together share their future. */
    CompletableFuture<Void> ack();

    /**
     * As {@link #ack}, but only while the lease runs: otherwise it changes nothing and fails with LEASE_LOST. Repeating a
     * recent one succeeds, also after a failover.
     */
    CompletableFuture<Void> ackChecked();

    /** Fails this attempt. The next comes after the group's back-off; after the last, the message is a dead letter. */
    default CompletableFuture<Void> fail() {
        return fail("");
    }

    /** Fails this attempt. A dead letter keeps the first 1,024 characters of its last {@code error}. */
    CompletableFuture<Void> fail(String error);

    /** Fails this attempt. The next comes after {@code delay}. */
    default CompletableFuture<Void> fail(Duration delay) {
        return fail("", delay);
    }

    /** As {@link #fail(String)} and {@link #fail(Duration)} together. */
    CompletableFuture<Void> fail(String error, Duration delay);

    /** No attempt can succeed: moves the message to the topic {@code GROUP.dlq} now. */
    CompletableFuture<Void> reject(String reason);

    /** Gives the message back untried, so that it is delivered again at once as the same attempt. */
    CompletableFuture<Void> release();

    /** Makes the lease end {@code lease} from now. */
    CompletableFuture<Void> extend(Duration lease);
}
