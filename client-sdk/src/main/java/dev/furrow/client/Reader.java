package dev.furrow.client;

import java.time.Duration;
import java.util.Iterator;
import java.util.List;

/** Reads a topic without a group, each queue in order. For one thread at a time, though any may close it. */
public interface Reader extends AutoCloseable, Iterable<StoredMessage> {
    /** The next messages. None when the wait is over first, or at the end. After a failure, it may be called again. */
    List<StoredMessage> read(Duration wait);

    /** Whether it is closed, or is bounded and has returned everything. */
    boolean atEnd();

    /** Reads on from where the reader stands, and blocks until there is a message or the reader is at its end. */
    @Override
    Iterator<StoredMessage> iterator();

    @Override
    void close();

    /** The settings of a reader. */
    interface Builder {
        /** Reads one queue instead of all. */
        Builder queue(int queue);

        /** The earliest message by default. */
        Builder from(From start);

        /** Whether to wait for new messages. By default a reader ends where the queues ended when it was opened. */
        Builder follow(boolean follow);

        Reader open();
    }
}
