package dev.furrow.lane;

import com.google.protobuf.ByteString;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Conduit;
import dev.furrow.rpc.LentStream;
import dev.furrow.rpc.Transport;
import io.grpc.Metadata;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The client's end of a connection: it connects, greets, and then carries one call after another. */
final class ClientWire extends Wire {
    private static final int PATIENCE_TICKS = 3;
    private static final int IDLE_TICKS = 6;

    private final LaneChannel channel;
    private final ByteString token;
    private final CompletableFuture<ClientWire> greeted;
    private final AtomicReference<@Nullable LaneCall<?, ?>> call = new AtomicReference<>();
    private volatile @Nullable String closeCause;
    private boolean timedOut;
    private int idleTicks;

    private ClientWire(
            LaneChannel channel,
            Poller poller,
            SocketChannel socket,
            Address address,
            ByteString token,
            CompletableFuture<ClientWire> greeted) {
        super(poller, socket, Conduit.calling(socket, socket, channel.credentials, address), PATIENCE_TICKS);
        this.channel = channel;
        this.token = token;
        this.greeted = greeted;
    }

    static void dial(
            LaneChannel channel,
            Poller poller,
            InetSocketAddress address,
            ByteString token,
            Duration patience,
            CompletableFuture<ClientWire> greeted)
            throws IOException {
        if (address.getPort() == 0 || address.isUnresolved()) {
            throw new IOException("there is no lane at " + address);
        }
        Address named = new Address(address.getHostString(), address.getPort());
        ClientWire wire = new ClientWire(channel, poller, SocketChannel.open(), named, token, greeted);
        wire.later(() -> wire.connect(address, patience));
    }

    private void connect(InetSocketAddress address, Duration patience) throws IOException {
        poller.register(socket, SelectionKey.OP_CONNECT, this);
        socket.connect(address);
        if (!greetIfConnected()) {
            CompletableFuture.delayedExecutor(patience.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(() -> later(this::giveUpConnecting));
        }
    }

    private void giveUpConnecting() throws IOException {
        if (socket.isConnectionPending() && !greetIfConnected()) {
            timedOut = true;
            close("connecting timed out");
        }
    }

    private boolean greetIfConnected() throws IOException {
        boolean connected = socket.finishConnect();
        if (connected) {
            add(Frame.of(Kind.HELLO, token.toByteArray()));
            start();
        }
        return connected;
    }

    @Override
    public void onSelected(SelectionKey key) throws IOException {
        if (socket.isConnectionPending()) {
            greetIfConnected();
        } else {
            super.onSelected(key);
        }
    }

    /** For any thread. */
    void carry(LaneCall<?, ?> next) {
        call.set(next);
        if (closeCause != null) {
            later(this::endCall);
        }
    }

    @Override
    public boolean admits(Kind kind, int length) throws IOException {
        if (greeted.isDone() == (kind == Kind.HELLO) || kind == Kind.CALL || length > Transport.COPY_PART_BYTES_MAX) {
            throw Kind.foreign();
        }
        return kind != Kind.MESSAGE || current().demand.isOpen();
    }

    @Override
    public void onFrame(Kind kind, ByteBuf bytes) throws IOException {
        try (LentStream frame = new LentStream(bytes, bytes::release)) {
            switch (kind) {
                case HELLO -> greeted.complete(this);
                case MESSAGE -> current().onMessage(frame);
                case END -> current().onEnd(frame);
                case CALL, PING -> {}
            }
        }
    }

    /** The call has ended on both sides. */
    void free() {
        call.set(null);
        idleTicks = 0;
        channel.onIdle(this);
    }

    private LaneCall<?, ?> current() throws IOException {
        LaneCall<?, ?> current = call.get();
        if (current == null) {
            throw Kind.foreign();
        }
        return current;
    }

    @Override
    public void onTick() throws IOException {
        if (++idleTicks >= IDLE_TICKS && channel.retire(this)) {
            close("it was idle");
        } else if (socket.isConnected()) {
            timedOut = true;
            super.onTick();
            timedOut = false;
        }
    }

    @Override
    void onDrained() {
        LaneCall<?, ?> current = call.get();
        if (current != null) {
            current.onReady();
        }
    }

    @Override
    void onClosed(String cause) {
        closeCause = cause;
        if (greeted.isDone()) {
            channel.onClosed(this);
            endCall();
        } else {
            channel.onUnreachable(timedOut, greeted);
        }
    }

    private void endCall() {
        LaneCall<?, ?> current = call.getAndSet(null);
        if (current != null) {
            current.end(Status.UNAVAILABLE.withDescription(closeCause), new Metadata());
        }
    }
}
