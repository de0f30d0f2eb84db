package dev.furrow.client;

import dev.furrow.batch.Compression;
import java.util.concurrent.CompletableFuture;

/**
 * Sends messages, in batches that form by themselves. Safe for any thread. A queue stores one producer's messages once
 * and in the order of the calls, also across a failover.
 */
public interface Producer extends AutoCloseable {
    /**
     * Copies {@code message} into the buffer, and waits up to the timeout while that is full. The future completes once
     * the message is committed, or fails with a {@link SendException}. It has already failed when the message is
     * refused here, for a limit or an unknown topic.
     *
     * <p>Callbacks run one at a time on the producer's own thread. They may send, but must not wait for the future of
     * another send by this producer.
     */
    CompletableFuture<SendReceipt> send(Message message);

    /** Sends {@code message} as {@link #send} does, but hidden until its transaction is committed. */
    CompletableFuture<Transaction> prepare(Message message);

    /** Throws the {@link SendException} with which {@link #send} would refuse {@code message} at once, if any. */
    void check(Message message);

    /** Waits until every earlier send is confirmed or has failed, and its callbacks have run. */
    void flush();

    /** Flushes, and refuses later sends. */
    @Override
    void close();

    /** The settings of a producer. */
    interface Builder {
        /** None by default. */
        Builder compression(Compression compression);

        /** How much memory unconfirmed messages may take before {@link #send} waits: 32 MiB by default. */
        Builder bufferBytes(long bytes);

        /**
         * Makes the failure of one accepted send final: those behind it on its shard fail, and every later one is refused.
         * A caller who cannot tell when that happens then still leaves no gap in a queue.
         */
        Builder stopOnFailure();

        /**
         * Makes a send never block. It fails at once with OVERLOADED if the buffer is full or, in a cluster of several
         * shards, if its shard has more than its share of it, so that a stuck shard holds up no send to another. Sends
         * to a topic that has to be looked up wait in a second buffer of that size, and fail later if it is unknown.
         */
        Builder neverWait();

        /** Answers check-backs on {@code topics}, and on each topic that the producer prepares on, until it closes. */
        Builder checker(Checker checker, String... topics);

        Producer build();
    }
}
