package dev.furrow.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One message where it lies in its batch. Each part is decoded when it is asked for. */
public final class BatchMessage {
    private final Batch batch;
    private final byte[] payload;
    private final long sequence;
    private final int keyStart;
    private final int keyBytes;
    private final int tagStart;
    private final int tagBytes;
    private final int bodyStart;
    private final int bodyBytes;
    private final int headersBytes;

    BatchMessage(BatchCursor at) {
        batch = at.batch;
        payload = at.payload;
        sequence = at.sequence;
        keyStart = at.keyStart;
        keyBytes = at.keyBytes;
        tagStart = at.tagStart;
        tagBytes = at.tagBytes;
        bodyStart = at.headersStart + at.headersBytes;
        bodyBytes = at.bodyBytes;
        headersBytes = at.headersBytes;
    }

    /** The id of a producer's message, as users see it. */
    public static String id(long producer, long sequence) {
        return HexFormat.of().toHexDigits(producer) + "-" + sequence;
    }

    public String id() {
        return id(batch.producer, sequence);
    }

    public @Nullable String key() {
        return batch.text(keyStart, keyBytes);
    }

    public @Nullable String tag() {
        return batch.text(tagStart, tagBytes);
    }

    public Map<String, String> headers() {
        return Headers.decode(payload, bodyStart - headersBytes, headersBytes);
    }

    public int bodyBytes() {
        return bodyBytes;
    }

    /** A copy of the body. */
    public byte[] body() {
        return Arrays.copyOfRange(payload, bodyStart, bodyStart + bodyBytes);
    }

    /** A read-only view of the body. */
    public ByteBuffer bodyBuffer() {
        return ByteBuffer.wrap(payload).slice(bodyStart, bodyBytes).asReadOnlyBuffer();
    }

    /** The body as UTF-8. */
    public String text() {
        return new String(payload, bodyStart, bodyBytes, UTF_8);
    }
}
