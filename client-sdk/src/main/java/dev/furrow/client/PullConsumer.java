package dev.furrow.client;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A consumer that holds only what it has asked for, and renews no lease. Safe for any thread. */
public interface PullConsumer extends AutoCloseable {
    /** Receives with the lease that the builder set. */
    List<Delivery> receive(int max, Duration wait);

    /** Leases up to {@code max} messages. Returns as soon as there is one, or with none when the wait is over. */
    List<Delivery> receive(int max, Duration wait, Duration lease);

    /** Receives without blocking. Cancelling the future releases whatever it would have brought. */
    CompletableFuture<List<Delivery>> receiveAsync(int max, Duration wait, Duration lease);

    /** Ends waiting receives with no messages, and waits for open settlements. Deliveries keep their leases. */
    @Override
    void close();
}
