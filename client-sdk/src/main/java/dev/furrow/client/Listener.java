package dev.furrow.client;

import java.util.concurrent.CompletableFuture;

/** A running consumer that calls a {@link Handler}. It outwaits any outage. */
public interface Listener extends AutoCloseable {
    /**
     * Completes once every shard has committed the subscription, or the listener has reached its limit. Fails if it
     * stops before that.
     */
    CompletableFuture<Void> subscribed();

    /** Completes once the listener has closed, and fails if it had to stop, as when its group is deleted. */
    CompletableFuture<Void> stopped();

    /** False while it looks for the leader of any shard, and once it is closing. */
    boolean isConnected();

    /** How many of its acks the brokers have confirmed. */
    long acked();

    /**
     * Lets running handlers finish, releases every message that is still unsettled, and waits until all that is
     * committed, or has had no answer for the timeout. Called from one of its handlers, it returns at once.
     */
    @Override
    void close();
}
