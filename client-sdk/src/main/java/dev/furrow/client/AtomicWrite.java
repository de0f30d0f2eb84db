package dev.furrow.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Sends and acks that are committed together or not at all. They must all be on one shard, and the acks of one group.
 * For one thread at a time, and for one commit.
 */
public interface AtomicWrite {
    /** Adds a message. Unless a key or a queue places it, it goes to the shard of the rest. */
    AtomicWrite send(Message message);

    /**
     * Adds an ack, whose lease must still be running at the commit. From here on, returning from a listener's handler
     * does not ack the delivery: this write does, or else the attempt fails.
     */
    AtomicWrite ack(Delivery delivery);

    /** Adds an ack by {@link Delivery#receipt()}. A listener knows nothing of it, so in a handler use {@link #ack}. */
    AtomicWrite ackReceipt(String receipt);

    /**
     * Copies the messages, and waits up to the timeout while too many writes are open. The future has a receipt for each
     * message, or fails with a {@link SendException}. Writes that are open at the same time commit in any order.
     */
    CompletableFuture<List<SendReceipt>> commit();
}
