package dev.furrow.batch;

import static com.google.common.base.Preconditions.checkState;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Encodes one {@link Batch}. It copies what it is given, checks no limit, and is for one thread at a time. */
public final class BatchBuilder {
    private static final int DIRECTORY_ITEM_BYTES = 16;

    private final long producer;
    private final ByteSink batch;
    private final ByteSink directory = new ByteSink(2 * DIRECTORY_ITEM_BYTES);
    private long nextSequence;
    private int count;

    /** Reserves room for a batch of {@code expectedBytes}. A larger one costs a copy. */
    public BatchBuilder(long producer, int expectedBytes) {
        this.producer = producer;
        batch = new ByteSink(Batch.HEADER_BYTES + DIRECTORY_ITEM_BYTES + expectedBytes);
        batch.size = Batch.HEADER_BYTES;
    }

    /** Adds a message. Sequences rise within a batch, and {@code headers} come from {@link Headers#encode}. */
    public void add(long sequence, byte @Nullable [] key, byte @Nullable [] tag, byte[] headers, byte[] body) {
        describe(sequence, key, tag, headers.length, body.length);
        if (headers.length > 0) {
            batch.put(headers, 0, headers.length);
        }
        batch.put(body, 0, body.length);
    }

    /** Adds a message whose headers and body lie together in {@code payload}. */
    void add(
            long sequence,
            byte @Nullable [] key,
            byte @Nullable [] tag,
            ByteBuffer payload,
            int start,
            int headersBytes,
            int bodyBytes) {
        describe(sequence, key, tag, headersBytes, bodyBytes);
        batch.put(payload, start, headersBytes + bodyBytes);
    }

    private void describe(long sequence, byte @Nullable [] key, byte @Nullable [] tag, int headers, int body) {
        checkState(sequence >= nextSequence && count < Batch.MAX_COUNT, "sequence %s at %s", sequence, count);
        int flags = (headers > 0 ? Batch.HAS_HEADERS : 0)
                | (key != null ? Batch.HAS_KEY : 0)
                | (tag != null ? Batch.HAS_TAG : 0);
        directory.putVarint(((sequence - nextSequence) << Batch.FLAG_BITS) | flags);
        directory.putVarint(body);
        if (headers > 0) {
            directory.putVarint(headers);
        }
        if (key != null) {
            directory.putSized(key);
        }
        if (tag != null) {
            directory.putSized(tag);
        }
        nextSequence = sequence + 1;
        count++;
    }

    public int count() {
        return count;
    }

    /** The length of the batch so far, uncompressed. The built batch is never longer. */
    public int sizeBytes() {
        return batch.size + directory.size;
    }

    /** Finishes the batch, and with it this builder. A payload that would not shrink is left uncompressed. */
    public ByteBuffer build(Compression compression) {
        checkState(count > 0, "a batch needs a message");
        int payloadBytes = batch.size - Batch.HEADER_BYTES;
        ByteSink packed = compression == Compression.NONE ? batch : compress(compression, payloadBytes);
        boolean shrank = packed.size < batch.size;
        ByteSink result = shrank ? packed : batch;
        result.put(directory.array, 0, directory.size);
        return Batch.seal(
                result, shrank ? compression : Compression.NONE, count, payloadBytes, directory.size, producer);
    }

    private ByteSink compress(Compression compression, int payloadBytes) {
        ByteSink packed = new ByteSink(Batch.HEADER_BYTES + Compression.bound(payloadBytes));
        try {
            packed.size = Batch.HEADER_BYTES
                    + compression.compress(
                            batch.array, Batch.HEADER_BYTES, payloadBytes, packed.array, Batch.HEADER_BYTES);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return packed;
    }
}
