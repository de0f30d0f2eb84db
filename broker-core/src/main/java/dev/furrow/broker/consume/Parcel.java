package dev.furrow.broker.consume;

import dev.furrow.store.queue.IndexItem;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.store.queue.LogicalQueues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The messages of one response, chosen but not yet read from the log. */
final class Parcel {
    /** What each slice costs beyond its batch, so that a parcel of tiny batches is bounded too. */
    private static final int SLICE_OVERHEAD_BYTES = 64;

    /** Consecutive messages of one batch. A read has neither an attempt nor a lease. */
    record Piece(int topicId, int queue, long offset, int count, IndexItem batch, int attempt, long lease) {
        /** Whether cutting the messages out of their batch is cheaper than sending all of it. */
        boolean isWorthCutting() {
            return 2 * count <= batch.count();
        }
    }

    final List<Piece> pieces = new ArrayList<>();
    private long messagesLeft;
    private long bytesLeft;

    /** It may pass {@code maxBytes} by one batch. */
    Parcel(long maxMessages, long maxBytes) {
        messagesLeft = maxMessages;
        bytesLeft = maxBytes;
    }

    boolean isFull() {
        return messagesLeft <= 0 || bytesLeft <= 0;
    }

    boolean isEmpty() {
        return pieces.isEmpty();
    }

    long messages() {
        return pieces.stream().mapToLong(Piece::count).sum();
    }

    /** Adds as much as fits of the offsets {@code from} up to {@code to}, and returns where it stopped. */
    long add(LogicalQueues index, LogicalQueue queue, long from, long to, int attempt, long lease) throws IOException {
        long before = messagesLeft;
        index.scan(queue, from, batch -> {
            long start = Math.max(from, batch.offset());
            int count = (int) Math.min(messagesLeft, Math.min(to, batch.endOffset()) - start);
            pieces.add(new Piece(queue.topicId(), queue.number(), start, count, batch, attempt, lease));
            messagesLeft -= count;
            bytesLeft -= batch.length() + SLICE_OVERHEAD_BYTES;
            return start + count < to && !isFull();
        });
        return from + (before - messagesLeft);
    }
}
