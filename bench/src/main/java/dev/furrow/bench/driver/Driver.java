package dev.furrow.bench.driver;

import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The clients of one running system, set up for one {@link Row} whose topics exist. */
public interface Driver extends AutoCloseable {
    /** Starts a system's servers, creates the row's topics and connects. */
    interface Starter {
        Driver start(Row row, Servers servers) throws Exception;
    }

    /** Used by one thread. */
    interface Sender {
        /** Sends to the topic with this index, and blocks while the client's buffer is full. */
        void send(int topic, long sequence, byte[] body) throws Exception;

        /** Lets go of whatever the driver holds back for a fuller batch. Does not wait. */
        default void flush() throws Exception {}

        /** How many messages in a row should go to one topic. */
        default int turn() {
            return 1;
        }
    }

    /** Hears once about every send, on any thread. */
    interface Outcomes {
        void confirmed(int count);

        void failed(long sequence, Throwable cause);
    }

    /** Running consumers. Closing them throws if one had failed. */
    interface Consumers extends AutoCloseable {
        /** How many messages have an ack that the broker confirmed. Only rows that share a queue ask. */
        long acked();
    }

    Sender sender(Outcomes outcomes) throws Exception;

    /**
     * Reads all topics from their start, as a new group.
     *
     * @param handlers gives handlers of bodies, each to be called by one thread at a time
     */
    Consumers consume(String group, int count, Supplier<Consumer<byte[]>> handlers) throws Exception;

    /** The broker that leads the first queue. */
    ProcessHandle leader() throws Exception;
    /** How far the slowest replica is behind, in a system that confirms without waiting for all. */
    default OptionalLong replicaLagBytes() {
        return OptionalLong.empty();
    }
}
