package dev.furrow.rpc;

import com.google.protobuf.ByteOutput;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Passes bytes between Protobuf and the batch codec without a copy. Neither side may change them afterwards. */
public final class Buffers {
    private Buffers() {}

    public static ByteString wrap(ByteBuffer bytes) {
        return UnsafeByteOperations.unsafeWrap(bytes);
    }

    /** A view that exposes the array behind {@code bytes}, which Protobuf's own read-only view hides. */
    public static ByteBuffer unwrap(ByteString bytes) {
        LastPiece capture = new LastPiece();
        try {
            UnsafeByteOperations.unsafeWriteTo(bytes, capture);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        ByteBuffer piece = capture.piece;
        return piece != null && piece.remaining() == bytes.size() ? piece : bytes.asReadOnlyByteBuffer();
    }

    private static final class LastPiece extends ByteOutput {
        @Nullable
        ByteBuffer piece;

        @Override
        public void writeLazy(byte[] array, int start, int length) {
            piece = ByteBuffer.wrap(array, start, length);
        }

        @Override
        public void writeLazy(ByteBuffer bytes) {
            piece = bytes;
        }

        // The bytes of these three are only lent for the call.

        @Override
        public void write(byte value) {}

        @Override
        public void write(byte[] array, int start, int length) {}

        @Override
        public void write(ByteBuffer bytes) {}
    }
}
