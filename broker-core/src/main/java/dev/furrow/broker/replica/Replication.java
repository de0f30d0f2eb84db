package dev.furrow.broker.replica;

import io.grpc.ServerServiceDefinition;
import java.io.Closeable;
import java.util.List;

/** Commits the entries of a shard's log, and says when this broker leads. */
public interface Replication extends Closeable {
    /**
     * What a broker knows of its place in the shard.
     *
     * @param leader a broker's name, or empty
     * @param caughtUp whether it has caught up with a leader since it started, and votes
     */
    record Place(long term, String leader, boolean caughtUp) {}

    /** Called on any thread. It must not block. */
    interface Listener {
        /** The log is committed up to {@code position}. Called before anyone is told that their write is committed. */
        void onCommit(long position);

        /** This broker leads. Any earlier leadership has ended. */
        void onLead(Leadership leadership);

        /** The {@link Place} has changed. */
        void onChange();

        void onFault(Throwable fault);
    }

    /** What it needs to have served on the broker's gRPC port. */
    List<ServerServiceDefinition> services();

    /** The listener is not called before this. */
    void start();

    Place place();

    /** After a fault: leaves the shard to the other brokers, so that one of them can lead. It does not block. */
    void withdraw();
}
