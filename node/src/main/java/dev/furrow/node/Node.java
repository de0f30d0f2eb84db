package dev.furrow.node;

import dev.furrow.rpc.Address;

/** A running broker or name server. */
public interface Node extends AutoCloseable {
    String name();

    /** The gRPC port, as bound. */
    Address address();

    /** The port of {@code /metrics} and {@code /health}, as bound. */
    Address httpAddress();

    /** Stops serving, and gives up the ports and the folder. */
    @Override
    void close();
}
