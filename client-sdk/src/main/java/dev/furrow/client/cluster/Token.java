package dev.furrow.client.cluster;

import dev.furrow.api.Names;
import dev.furrow.client.FurrowException;
import dev.furrow.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.zip.CRC32C;

/**
 * A kind of text that users carry from one connection to another: URL-safe Base64 of {@code | format:1 | fields |
 * crc32c:4 |}, big-endian. The checksum keeps a mangled one from naming another message.
 */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer is made here, of a whole array.
public record Token(String kind, int format, int fieldBytes) {
    /** A buffer for the fields, to pass to {@link #encode}. */
    public ByteBuffer start() {
        return ByteBuffer.allocate(checkedBytes() + Integer.BYTES).put((byte) format);
    }

    public String encode(ByteBuffer bytes) {
        return Base64.getUrlEncoder()
                .encodeToString(bytes.putInt(checksum(bytes)).array());
    }

    /** Returns the fields. */
    public ByteBuffer parse(String text) {
        ByteBuffer bytes;
        try {
            bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
        } catch (IllegalArgumentException e) {
            throw malformed(text);
        }
        if (bytes.remaining() != checkedBytes() + Integer.BYTES
                || bytes.get() != format
                || bytes.getInt(checkedBytes()) != checksum(bytes)) {
            throw malformed(text);
        }
        return bytes;
    }

    private int checkedBytes() {
        return 1 + fieldBytes;
    }

    private int checksum(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.array(), 0, checkedBytes());
        return (int) crc.getValue();
    }

    private FurrowException malformed(String text) {
        return new FurrowException(
                ErrorCode.INVALID_REQUEST,
                "bad " + kind + " " + Names.quote(text) + ": pass it exactly as it was received");
    }
}
