package dev.furrow.batch;

import com.github.luben.zstd.Zstd;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4Factory;
import org.xerial.snappy.Snappy;

/** How the headers and bodies of a batch are compressed. */
public enum Compression {
    NONE(0),
    LZ4(1),
    ZSTD(2),
    SNAPPY(3),
    GZIP(4);

    private static final Compression[] ALL = values();
    private static final int ZSTD_LEVEL = 3;
    private static final int GZIP_BUFFER_BYTES = 16 << 10;

    /** Stored in batches. */
    final byte code;

    Compression(int code) {
        this.code = (byte) code;
    }

    static Compression ofCode(byte code) {
        for (Compression compression : ALL) {
            if (compression.code == code) {
                return compression;
            }
        }
        throw Batch.corrupt("it names the unknown compression " + code);
    }

    /** Room that is enough for any codec to compress {@code length} bytes. Snappy's bound is the widest. */
    static int bound(int length) {
        return length + length / 6 + 128;
    }

    /** Compresses into {@code to} at {@code at}, where there is room for the {@link #bound}, and returns the length. */
    int compress(byte[] from, int start, int length, byte[] to, int at) throws IOException {
        int room = to.length - at;
        return switch (this) {
            case NONE -> throw new IllegalStateException("nothing to do");
            case LZ4 -> LZ4Factory.fastestInstance().fastCompressor().compress(from, start, length, to, at, room);
            case ZSTD -> (int) Zstd.compressByteArray(to, at, room, from, start, length, ZSTD_LEVEL);
            case SNAPPY -> Snappy.compress(from, start, length, to, at);
            case GZIP -> {
                ByteArrayOutputStream packed = new ByteArrayOutputStream(length / 2);
                try (OutputStream out = new GZIPOutputStream(packed, GZIP_BUFFER_BYTES)) {
                    out.write(from, start, length);
                }
                System.arraycopy(packed.toByteArray(), 0, to, at, packed.size());
                yield packed.size();
            }
        };
    }

    /** Decompresses untrusted bytes, and says whether they filled {@code to} exactly. Never writes past it. */
    boolean decompress(byte[] from, int start, int length, byte[] to) throws IOException {
        return switch (this) {
            case NONE -> throw new IllegalStateException("nothing to do");
            case LZ4 ->
                LZ4Factory.fastestInstance().safeDecompressor().decompress(from, start, length, to, 0) == to.length;
            case ZSTD -> Zstd.decompressByteArray(to, 0, to.length, from, start, length) == to.length;
            // Snappy trusts the length that its input states, so that is checked first.
            case SNAPPY ->
                Snappy.uncompressedLength(from, start, length) == to.length
                        && Snappy.uncompress(from, start, length, to, 0) == to.length;
            case GZIP -> {
                try (InputStream in =
                        new GZIPInputStream(new ByteArrayInputStream(from, start, length), GZIP_BUFFER_BYTES)) {
                    yield in.readNBytes(to, 0, to.length) == to.length && in.read() < 0;
                }
            }
        };
    }
}
