package dev.furrow.client.cluster;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The open producers or consumers of a connection, which close with it. */
public final class Handles {
    private final Set<Handle> open = new LinkedHashSet<>();
    private boolean closed;

    /** Something that closes in two steps, so that several can wait at the same time. */
    public interface Handle {
        /** Starts to close, and does not block. */
        void stop();

        /** Stops, and waits until that is done. */
        void close();
    }

    public void add(Handle handle) {
        add(handle, () -> {});
    }

    /** Runs {@code start} before the connection can close the handle. */
    public synchronized void add(Handle handle, Runnable start) {
        if (closed) {
            throw Cluster.closed();
        }
        open.add(handle);
        start.run();
    }

    public synchronized void remove(Handle handle) {
        open.remove(handle);
    }

    public void close() {
        List<Handle> closing;
        synchronized (this) {
            closed = true;
            closing = List.copyOf(open);
        }
        closing.forEach(Handle::stop);
        closing.forEach(Handle::close);
    }
}
