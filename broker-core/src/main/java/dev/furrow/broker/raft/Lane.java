package dev.furrow.broker.raft;

import dev.furrow.rpc.Address;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import org.apache.ratis.thirdparty.com.google.protobuf.MessageLite;

/**
 * A socket that carries Raft's appends, as {@code | kind:1 | message length:4 | data length:4 | message | data |}. The
 * message is Ratis's own request or reply, and the data is the CommitLog entries that it points to. They go from the
 * leader's mapping to the socket, where gRPC would copy them four more times. Votes stay on gRPC.
 */
final class Lane implements Closeable {
    static final byte APPEND = 1;
    /** The leader has purged what the follower needs. */
    static final byte BEHIND = 2;
    /** A request stops growing at this, and may then take one more entry. */
    static final int REQUEST_BYTES = 2 << 20;

    private static final int HEADER_BYTES = 9;
    private static final long FRAME_LIMIT = 2L * REQUEST_BYTES + RaftSettings.ENTRY_LIMIT.getSize();

    /** Its buffers are valid until the next one is read. */
    record Frame(byte kind, ByteBuffer message, ByteBuffer data) {}

    private final SocketChannel socket;
    private final ReadableByteChannel in;
    private final ByteBuffer header = ByteBuffer.allocateDirect(HEADER_BYTES);
    private ByteBuffer body = ByteBuffer.allocateDirect(0);

    /** It reads from {@code in}, which is the socket or a view of it that times out. */
    Lane(SocketChannel socket, ReadableByteChannel in) throws IOException {
        this.socket = socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
        this.in = in;
    }

    /** A broker's lane is on the port after its Raft port. */
    static Address addressOf(Address raft) {
        return new Address(raft.host(), raft.port() + 1);
    }

    synchronized void write(byte kind, MessageLite message, List<ByteBuffer> data) throws IOException {
        int dataBytes = data.stream().mapToInt(ByteBuffer::remaining).sum();
        byte[] encoded = message.toByteArray();
        ByteBuffer[] parts = new ByteBuffer[1 + data.size()];
        parts[0] = ByteBuffer.allocate(HEADER_BYTES + encoded.length)
                .put(kind)
                .putInt(encoded.length)
                .putInt(dataBytes)
                .put(encoded)
                .flip();
        for (int i = 0; i < data.size(); i++) {
            parts[i + 1] = data.get(i);
        }
        while (parts[parts.length - 1].hasRemaining()) {
            socket.write(parts);
        }
    }

    /** For one thread. */
    Frame read() throws IOException {
        fill(header.clear());
        int messageBytes = header.getInt(1);
        int dataBytes = header.getInt(1 + Integer.BYTES);
        if (messageBytes < 0 || dataBytes < 0 || (long) messageBytes + dataBytes > FRAME_LIMIT) {
            throw new IOException("what came is no frame of Furrow's replication");
        }
        int length = messageBytes + dataBytes;
        if (body.capacity() < length) {
            body = ByteBuffer.allocateDirect(length + length / 2);
        }
        fill(body.clear().limit(length));
        return new Frame(header.get(0), body.slice(0, messageBytes), body.slice(messageBytes, dataBytes));
    }

    private void fill(ByteBuffer buffer) throws IOException {
        while (buffer.hasRemaining()) {
            if (in.read(buffer) < 0) {
                throw new EOFException("the other broker closed the connection");
            }
        }
    }

    /** Also ends a read or a write that is waiting. */
    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            // The descriptor is gone either way, and nothing was buffered.
        }
    }
}
