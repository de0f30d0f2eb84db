package dev.furrow.cli.messages;

import dev.furrow.client.Handler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Where {@code receive} puts messages, and who settles them. */
interface Sink extends Handler {
    /** How long work in hand may take to finish once the command is stopping. */
    Duration GRACE = Duration.ofSeconds(2);

    /** The deliveries that are dealt with. */
    long finished();

    /** Whether it holds a delivery that is not. */
    boolean isBusy();

    /** Fails as soon as the sink cannot go on. Never completes otherwise. */
    CompletableFuture<Void> broken();

    /**
     * Takes no more, gives work in hand the grace period, and leaves the rest for the listener to release. The result
     * completes once the brokers have confirmed every settlement.
     */
    CompletableFuture<Void> stop();
}
