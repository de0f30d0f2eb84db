package dev.furrow.rpc;

import io.grpc.KnownLength;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import java.nio.ByteBuffer;

/** A received message, which a marshaller may use where it lies instead of reading it. */
public final class LentStream extends ByteBufInputStream implements KnownLength, Lender {
    private final ByteBuf message;
    private Runnable release;

    /** @param release gives the memory back, when this is closed unless it has been kept */
    public LentStream(ByteBuf message, Runnable release) {
        super(message);
        this.message = message;
        this.release = release;
    }

    ByteBuffer bytes() {
        return message.nioBuffer();
    }

    @Override
    public Runnable keep() {
        Runnable kept = release;
        release = () -> {};
        return kept;
    }

    @Override
    public void close() {
        keep().run();
    }
}
