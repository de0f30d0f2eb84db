package dev.furrow.batch;

import static com.google.common.base.Preconditions.checkState;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Messages of one producer for one queue. Numbers are little-endian.
 *
 * <pre>
 * | crc32c:4 | version:1 | compression:1 | count:2 | payload bytes:4 | directory bytes:4 | producer:8 |
 * | payload: each message's headers, then its body; compressed as one |
 * | {@link Directory} |
 * </pre>
 *
 * The checksum covers all that follows it. "Payload bytes" counts them uncompressed. The directory is never compressed,
 * so that a broker can filter without decompressing, and it comes last, so that a producer copies each body once, to
 * its final place.
 */
public final class Batch {
    public static final int HEADER_BYTES = 24;
    public static final int MAX_COUNT = 0xFFFF;

    static final byte VERSION = 1;
    private static final int CRC_BYTES = 4;
    private static final int DIRECTORY_BYTES_AT = 12;

    final Directory directory;
    final long producer;
    private final byte[] array;
    private final int directoryStart;
    private final int directoryBytes;
    private final int payloadBytes;
    private final int payloadStart;
    private final Compression compression;
    private final int count;

    /** Where the batch lies, when {@code array} has only its header and directory. */
    private final @Nullable ByteBuffer stored;

    private Batch(ByteBuffer bytes, @Nullable ByteBuffer stored) {
        this.stored = stored;
        ByteBuffer header = bytes.slice().order(ByteOrder.LITTLE_ENDIAN).position(CRC_BYTES);
        byte version = header.get();
        if (version != VERSION) {
            throw corrupt("its format version is " + version + ", and only " + VERSION + " is known");
        }
        compression = Compression.ofCode(header.get());
        count = header.getChar();
        payloadBytes = header.getInt();
        directoryBytes = header.getInt();
        producer = header.getLong();
        if (count == 0 || payloadBytes < 0 || directoryBytes < 0 || directoryBytes > header.remaining()) {
            throw corrupt("its header states impossible sizes");
        }
        int packedBytes = (stored == null ? header.limit() : stored.limit()) - HEADER_BYTES - directoryBytes;
        if (compression == Compression.NONE && payloadBytes != packedBytes) {
            throw corrupt("its length is not the one that its header states");
        }
        // So a batch's length beside its weight tells whether it is compressed.
        if (compression != Compression.NONE && payloadBytes <= packedBytes) {
            throw corrupt("compression has not made its payload shorter: send it uncompressed");
        }
        Limits.checkBytes("the decompressed batch", (long) payloadBytes + directoryBytes, Limits.REQUEST_BYTES);
        array = header.array();
        payloadStart = header.arrayOffset() + HEADER_BYTES;
        directoryStart = header.arrayOffset() + header.limit() - directoryBytes;
        directory = new Directory(array, directoryStart, directoryBytes, count, payloadBytes);
    }

    /**
     * Checks the checksum and the header. The bytes must stay as they are while the result is in use.
     *
     * @throws ApiException with CORRUPT_BATCH or TOO_LARGE, as every method here does for bad bytes
     */
    public static Batch parse(ByteBuffer bytes) {
        if (!isIntact(bytes)) {
            throw corrupt("its checksum is wrong");
        }
        return bytes.hasArray() ? new Batch(bytes, null) : inPlace(bytes);
    }

    /** A copy of a batch whose checksum the caller has checked. */
    public static Batch copyOf(ByteBuffer bytes) {
        return new Batch(
                ByteBuffer.allocate(bytes.remaining()).put(bytes.duplicate()).flip(), null);
    }

    /** A {@link #directoryCursor} that copies nothing but the directory, and leaves the checksum to the caller. */
    public static BatchCursor directoryOf(ByteBuffer bytes) {
        return inPlace(bytes).directoryCursor();
    }

    private static Batch inPlace(ByteBuffer bytes) {
        ByteBuffer whole = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
        int directoryBytes = whole.getInt(DIRECTORY_BYTES_AT);
        if (directoryBytes < 0 || directoryBytes > whole.limit() - HEADER_BYTES) {
            throw corrupt("its header states impossible sizes");
        }
        ByteBuffer copy = ByteBuffer.allocate(HEADER_BYTES + directoryBytes);
        copy.put(0, whole, 0, HEADER_BYTES).put(HEADER_BYTES, whole, whole.limit() - directoryBytes, directoryBytes);
        return new Batch(copy, whole);
    }

    /** Whether the checksum is right. */
    public static boolean isIntact(ByteBuffer bytes) {
        return bytes.remaining() >= HEADER_BYTES
                && bytes.slice().order(ByteOrder.LITTLE_ENDIAN).getInt() == checksum(bytes);
    }

    public int count() {
        return count;
    }

    /** The length that the batch would have uncompressed. */
    public int decompressedBytes() {
        return HEADER_BYTES + payloadBytes + directoryBytes;
    }

    /** Decompresses the batch, and returns a cursor before its first message. */
    public BatchCursor cursor() {
        if (stored != null) {
            return copyOf(stored).cursor();
        }
        if (compression == Compression.NONE) {
            return new BatchCursor(this, array, payloadStart);
        }
        byte[] payload = new byte[payloadBytes];
        boolean exact;
        try {
            exact = compression.decompress(array, payloadStart, directoryStart - payloadStart, payload);
        } catch (IOException | RuntimeException e) { // Each library reports bad input with a type of its own.
            throw corrupt("its payload is not valid " + compression);
        }
        if (!exact) {
            throw corrupt("its payload does not decompress to the length that its header states");
        }
        return new BatchCursor(this, payload, 0);
    }

    /** A cursor that reads only keys and tags, and so decompresses nothing. */
    public BatchCursor directoryCursor() {
        return new BatchCursor(this, BatchCursor.NO_PAYLOAD, 0);
    }

    /** Checks every message, so that a batch that passes can be decoded by any consumer. */
    public void validate() {
        for (int number = 1; number <= directory.tagCount; number++) {
            Limits.checkBytes("a tag", directory.tagBytes(number), Limits.TAG_BYTES);
        }
        // Bodies are not looked at, so a plain payload need not be copied unless it has headers.
        BatchCursor cursor =
                compression == Compression.NONE && !directory.mayHaveHeaders() ? directoryCursor() : cursor();
        while (cursor.next()) {
            cursor.validate();
        }
    }

    /** The payload of an uncompressed batch. */
    ByteBuffer payload() {
        checkState(compression == Compression.NONE, "a compressed payload cannot be read in place");
        return stored == null
                ? ByteBuffer.wrap(array).slice(payloadStart, payloadBytes)
                : stored.slice(HEADER_BYTES, payloadBytes);
    }

    /** Fills in the header of a batch whose payload and directory are in place. */
    static ByteBuffer seal(
            ByteSink batch, Compression compression, int count, int payloadBytes, int directoryBytes, long producer) {
        ByteBuffer bytes = ByteBuffer.wrap(batch.array, 0, batch.size).order(ByteOrder.LITTLE_ENDIAN);
        bytes.position(CRC_BYTES).put(VERSION).put(compression.code).putChar((char) count);
        bytes.putInt(payloadBytes).putInt(directoryBytes).putLong(producer).rewind();
        return bytes.putInt(0, checksum(bytes));
    }

    static ApiException corrupt(String reason) {
        return new ApiException(ErrorCode.CORRUPT_BATCH, "the batch is corrupt: " + reason);
    }

    private static int checksum(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.slice(bytes.position() + CRC_BYTES, bytes.remaining() - CRC_BYTES));
        return (int) crc.getValue();
    }
}
