package dev.furrow.client;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A message that is leased to this consumer. Any thread may settle it. Each future completes once the settlement is
 * committed; except for an ack, it fails with LEASE_LOST when the lease had ended.
 */
public interface Delivery extends StoredMessage {
    /** Counts deliveries from 1. */
    int attempt();

    /** Opaque text with which any connection can ack this message. See {@link Furrow#ackReceipts}. */
    String receipt();

    /** Done: the group never gets this message again. Acks that travel together share their future. */
    CompletableFuture<Void> ack();

    /** Fails this attempt. The next comes after the group's back-off. */
    CompletableFuture<Void> fail();

    /** Fails this attempt. The next comes after {@code delay}. */
    CompletableFuture<Void> fail(Duration delay);

    /** Gives the message back untried, so that it is delivered again at once as the same attempt. */
    CompletableFuture<Void> release();

    /** Makes the lease end {@code lease} from now. */
    CompletableFuture<Void> extend(Duration lease);

    /** Called in a handler, keeps its return from acking. The listener renews the lease until the message is settled. */
    void settleLater();
}
