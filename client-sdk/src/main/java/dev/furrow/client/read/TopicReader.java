package dev.furrow.client.read;

import com.google.common.collect.Lists;
import dev.furrow.api.Limits;
import dev.furrow.client.Reader;
import dev.furrow.client.StoredMessage;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Handles;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Takes from whichever shard has answered, and asks that shard for more before the caller starts on the messages. */
final class TopicReader implements Reader, Handles.Handle {
    private final Handles handles;
    private final List<ShardCursor> cursors;
    private final BlockingQueue<ShardCursor> answered = new LinkedBlockingQueue<>();
    /** What an iterator has read but not yet returned. */
    private Iterator<StoredMessage> rest = Collections.emptyIterator();

    private volatile boolean closed;

    TopicReader(Handles handles, List<ShardCursor> cursors) {
        this.handles = handles;
        this.cursors = cursors;
    }

    void start() {
        cursors.forEach(this::fetch);
    }

    @Override
    public List<StoredMessage> read(Duration wait) {
        long deadline = System.nanoTime() + Checks.waitNanos(wait);
        if (!closed && rest.hasNext()) {
            return Lists.newArrayList(rest);
        }
        List<StoredMessage> messages = List.of();
        while (messages.isEmpty() && !atEnd()) {
            ShardCursor cursor;
            try {
                cursor = answered.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                throw Futures.interrupted();
            }
            if (cursor == null) {
                break;
            }
            messages = take(cursor);
        }
        return messages;
    }

    /** Excludes {@link #stop}, so that no fetch outlives it. */
    private synchronized List<StoredMessage> take(ShardCursor cursor) {
        if (closed) {
            return List.of();
        }
        try {
            return cursor.take();
        } finally {
            fetch(cursor);
        }
    }

    private void fetch(ShardCursor cursor) {
        if (!cursor.isDone()) {
            cursor.fetch(() -> answered.add(cursor));
        }
    }

    @Override
    public boolean atEnd() {
        return closed || (!rest.hasNext() && cursors.stream().allMatch(ShardCursor::isDone));
    }

    @Override
    public Iterator<StoredMessage> iterator() {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                while (!rest.hasNext() && !atEnd()) {
                    rest = read(Limits.WAIT_MAX).iterator();
                }
                return !closed && rest.hasNext();
            }

            @Override
            public StoredMessage next() {
                if (!rest.hasNext() && !hasNext()) {
                    throw new NoSuchElementException();
                }
                return rest.next();
            }
        };
    }

    /** Cancelling a fetch also wakes the thread that waits for it. */
    @Override
    public synchronized void stop() {
        closed = true;
        cursors.forEach(ShardCursor::cancel);
    }

    @Override
    public void close() {
        stop();
        handles.remove(this);
    }
}
