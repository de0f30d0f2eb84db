package dev.furrow.broker.copy;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.furrow.store.log.Base;
import java.io.IOException;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A log's base, or its lack of one, as Protobuf messages carry it. */
public final class Bases {
    private Bases() {}

    public static ByteString encode(@Nullable Base base) {
        return base == null ? ByteString.EMPTY : UnsafeByteOperations.unsafeWrap(base.encode());
    }

    public static @Nullable Base decode(ByteString encoded) throws IOException {
        return encoded.isEmpty() ? null : Base.decode(encoded.asReadOnlyByteBuffer());
    }

    static int checksum(ByteString encoded) {
        CRC32C crc = new CRC32C();
        encoded.asReadOnlyByteBufferList().forEach(crc::update);
        return (int) crc.getValue();
    }
}
