package dev.furrow.batch;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.hash.Hashing;
import dev.furrow.api.Limits;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Walks the messages of a {@link Batch}, and allocates nothing until one is asked for. */
public final class BatchCursor {
    /** Stands for the payload in a {@linkplain Batch#directoryCursor directory cursor}. */
    static final byte[] NO_PAYLOAD = {};

    private static final int ABSENT = -1;

    final Batch batch;
    final byte[] payload;
    long sequence = -1;
    int keyStart;
    int keyBytes;
    int tagStart;
    int tagBytes;
    int headersStart;
    int headersBytes;
    int bodyBytes;

    private final ByteSource directory;
    private final ByteSource contents;
    private int remaining;

    BatchCursor(Batch batch, byte[] payload, int payloadStart) {
        this.batch = batch;
        this.payload = payload;
        directory = new ByteSource(batch.array, batch.directoryStart, batch.directoryBytes);
        contents = new ByteSource(payload, payloadStart, batch.payloadBytes);
        remaining = batch.count();
    }

    /** Moves to the next message, or returns false after the last. */
    public boolean next() {
        if (remaining == 0) {
            if (!directory.isDone() || !contents.isDone()) {
                throw Batch.corrupt("it holds more than the " + batch.count() + " messages that it states");
            }
            return false;
        }
        remaining--;
        long lead = directory.varint();
        long gap = lead >>> Batch.FLAG_BITS;
        long flags = lead - (gap << Batch.FLAG_BITS);
        sequence += gap + 1;
        if ((flags & ~Batch.KNOWN_FLAGS) != 0 || sequence >>> (Long.SIZE - 1 - Batch.FLAG_BITS) != 0) {
            throw Batch.corrupt("a message has an unknown flag or an impossible sequence");
        }
        long body = directory.varint();
        long headers = (flags & Batch.HAS_HEADERS) != 0 ? directory.varint() : 0;
        keyBytes = (flags & Batch.HAS_KEY) != 0 ? directory.skipSized() : ABSENT;
        keyStart = directory.at - keyBytes;
        tagBytes = (flags & Batch.HAS_TAG) != 0 ? directory.skipSized() : ABSENT;
        tagStart = directory.at - tagBytes;
        headersStart = contents.at;
        contents.skip(headers);
        contents.skip(body);
        headersBytes = (int) headers;
        bodyBytes = (int) body;
        return true;
    }

    public void skip(int messages) {
        for (int i = 0; i < messages; i++) {
            if (!next()) {
                throw Batch.corrupt("it has fewer than " + messages + " messages");
            }
        }
    }

    /** The current message. It stays valid when the cursor moves on, and keeps the batch's bytes alive. */
    public BatchMessage message() {
        checkPayload();
        return new BatchMessage(this);
    }

    public @Nullable String key() {
        return batch.text(keyStart, keyBytes);
    }

    public @Nullable String tag() {
        return batch.text(tagStart, tagBytes);
    }

    /** Orders the tag against UTF-8 as {@link #compareTags} does, without allocating. No tag comes before any. */
    public int compareTag(byte[] tag) {
        return compare(batch.array, tagStart, tagBytes, tag);
    }

    /** Shorter tags come first, and equally long ones go by their last bytes, in which they mostly differ. */
    public static int compareTags(byte[] one, byte[] other) {
        return compare(one, 0, one.length, other);
    }

    private static int compare(byte[] array, int start, int length, byte[] other) {
        int order = length - other.length;
        for (int i = length - 1; order == 0 && i >= 0; i--) {
            order = array[start + i] - other[i];
        }
        return order;
    }

    /** The value of the header whose name is this UTF-8. No other header is decoded. */
    public @Nullable String header(byte[] name) {
        checkPayload();
        return Headers.find(payload, headersStart, headersBytes, name);
    }

    private void checkPayload() {
        checkState(payload != NO_PAYLOAD, "a directory cursor has no headers or bodies");
    }

    public long producer() {
        return batch.producer;
    }

    public long sequence() {
        return sequence;
    }

    public boolean hasKey() {
        return keyBytes != ABSENT;
    }

    public boolean hasKey(byte[] key) {
        return keyBytes == key.length && Arrays.equals(batch.array, keyStart, keyStart + keyBytes, key, 0, keyBytes);
    }

    /** The {@link #hash} of the key, which the message must have. */
    public long keyHash() {
        return hash(batch.array, keyStart, keyBytes);
    }

    /** A 64-bit hash of a key's UTF-8. It is stored only in what can be rebuilt. */
    public static long hash(byte[] array, int start, int length) {
        return Hashing.farmHashFingerprint64().hashBytes(array, start, length).asLong();
    }

    /** A builder for {@code count} of the batch's messages. */
    public BatchBuilder builderFor(int count) {
        return new BatchBuilder(batch.producer, (int) ((long) batch.decompressedBytes() * count / batch.count()));
    }

    /** Copies the current message. A directory cursor can do so if its batch is uncompressed. */
    public void copyTo(BatchBuilder builder) {
        builder.add(
                sequence,
                copy(keyStart, keyBytes),
                copy(tagStart, tagBytes),
                payload == NO_PAYLOAD ? batch.payload() : ByteBuffer.wrap(payload),
                headersStart,
                headersBytes,
                bodyBytes);
    }

    void validate() {
        Limits.checkBytes("a body", bodyBytes, Limits.BODY_BYTES);
        Limits.checkBytes("a key", keyBytes, Limits.KEY_BYTES);
        Limits.checkBytes("a tag", tagBytes, Limits.TAG_BYTES);
        if (headersBytes > 0) {
            Limits.checkBytes("a set of headers", headersBytes, Limits.HEADERS_BYTES);
            Headers.check(payload, headersStart, headersBytes);
        }
    }

    private byte @Nullable [] copy(int start, int length) {
        return length == ABSENT ? null : Arrays.copyOfRange(batch.array, start, start + length);
    }
}
