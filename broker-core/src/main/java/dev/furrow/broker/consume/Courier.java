package dev.furrow.broker.consume;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.furrow.batch.Batch;
import dev.furrow.rpc.Buffers;
import dev.furrow.store.DamageException;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.Segment;
import dev.furrow.store.queue.IndexItem;
import dev.furrow.v1.Slice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/**
 * Reads parcels from the log and hands them on as slices of the mapping. A parcel near the log's end goes out at once.
 * One that may wait for the disk goes to a thread of its own, so that it holds up nobody else.
 */
public final class Courier implements AutoCloseable {
    private static final int COLD_THREADS = 2;

    /** Takes slices, whose bytes are valid only during the call. */
    public interface Sink {
        void send(List<Slice> slices);
    }

    private final CommitLog log;
    private final Consumer<Throwable> onFault;
    /** Its queue is bounded by the calls that are open, since each has at most one parcel on its way. */
    private final ExecutorService cold = Executors.newFixedThreadPool(
            COLD_THREADS,
            new ThreadFactoryBuilder()
                    .setNameFormat("furrow-cold-read-%d")
                    .setDaemon(true)
                    .build());

    private volatile boolean closed;

    public Courier(CommitLog log, Consumer<Throwable> onFault) {
        this.log = log;
        this.onFault = onFault;
    }

    /** Calls {@code sink} once, on this thread or another, unless the log is damaged. */
    void deliver(Parcel parcel, Sink sink) {
        for (Parcel.Piece piece : parcel.pieces) {
            if (!log.isHot(piece.batch().position())) {
                cold.execute(() -> send(parcel, sink));
                return;
            }
        }
        send(parcel, sink);
    }

    private void send(Parcel parcel, Sink sink) {
        List<Segment> pinned = new ArrayList<>(1);
        try {
            List<Slice> slices = new ArrayList<>(parcel.pieces.size());
            for (Parcel.Piece piece : parcel.pieces) {
                long position = piece.batch().position();
                if (pinned.isEmpty() || !pinned.get(pinned.size() - 1).holds(position)) {
                    pinned.add(log.pin(position));
                }
                slices.add(slice(piece, pinned.get(pinned.size() - 1)));
            }
            sink.send(slices);
        } catch (IOException | RuntimeException | Error e) { // A disk error under a mapping is an InternalError.
            if (!closed) {
                onFault.accept(e);
            }
        } finally {
            pinned.forEach(Segment::close);
        }
    }

    private static Slice slice(Parcel.Piece piece, Segment segment) throws DamageException {
        IndexItem item = piece.batch();
        ByteBuffer record = segment.slice(item.position(), item.length());
        ByteBuffer batch = record.slice(Entry.BATCH_HEADER_BYTES, item.length() - Entry.BATCH_HEADER_BYTES);
        if (!Entry.isBatch(record, piece.topicId(), piece.queue(), item.offset()) || !Batch.isIntact(batch)) {
            throw new DamageException(segment.file(), "the batch at position " + item.position() + " fails its check");
        }
        int skip = (int) (piece.offset() - item.offset());
        if (piece.isWorthCutting() && !Batch.isCompressed(batch)) {
            batch = Batch.parse(batch).slice(skip, piece.count());
            skip = 0;
        }
        return Slice.newBuilder()
                .setTopicId(piece.topicId())
                .setQueue(piece.queue())
                .setOffset(piece.offset())
                .setCount(piece.count())
                .setSkip(skip)
                .setTimeMillis(item.timeMillis())
                .setBatch(Buffers.wrap(batch))
                .setAttempt(piece.attempt())
                .setLease(piece.lease())
                .build();
    }

    @Override
    public void close() {
        closed = true;
        cold.shutdown();
    }
}
