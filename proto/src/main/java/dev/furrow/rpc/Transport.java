package dev.furrow.rpc;

import com.google.common.base.Throwables;
import dev.furrow.api.Limits;
import dev.furrow.security.Credentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.MetadataUtils;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.RecvByteBufAllocator;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Channels and servers with Furrow's settings. Callbacks run on the network threads, so they must never block. */
public final class Transport {
    /** A part of a copy of the log ends with a whole entry, which may be larger than any other response. */
    public static final int COPY_PART_BYTES_MAX = 4 * Limits.REQUEST_BYTES;

    private static final int WINDOW_BYTES = 4 << 20;
    /** A response stops growing at 4 MiB, and its last batch may be as large as a request. */
    private static final int RESPONSE_BYTES = 2 * Limits.REQUEST_BYTES;
    /** The shortest interval that gRPC allows a client. */
    private static final int KEEPALIVE_SECONDS = 10;

    private static final int KEEPALIVE_TIMEOUT_SECONDS = 5;

    /** A host that has moved may leave its old address silent, and its name is resolved again only after this. */
    private static final int CONNECT_MILLIS = 5000;

    /** A client makes the calls beyond this wait. */
    private static final int CALLS_PER_CONNECTION = 10_000;

    private static final int STOP_SECONDS = 10;
    private static final int BACKLOG = 1024;

    /** Chunks of 16 MiB. With gRPC's 2 MiB, a busy stream has the pool free and zero chunks all the time. */
    static final ByteBufAllocator BUFFERS = new PooledByteBufAllocator(
            true, 1, Math.max(1, PooledByteBufAllocator.defaultNumDirectArena() / 4), 8192, 11, 256, 64, false);

    private static final RecvByteBufAllocator READS = new AdaptiveRecvByteBufAllocator(512, 4096, 256 << 10);

    private Transport() {}

    /** In plaintext, and as nobody. */
    public static ManagedChannel channel(Address address) {
        return channel(address, Credentials.NONE);
    }

    public static ManagedChannel channel(Address address, Credentials credentials) {
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress(address.host(), address.port());
        if (credentials.tls() == null) {
            builder.usePlaintext();
        } else {
            builder.sslContext(credentials.tls());
        }
        if (credentials.authorization() != null) {
            Metadata headers = new Metadata();
            headers.put(Guard.AUTHORIZATION, credentials.authorization());
            builder.intercept(MetadataUtils.newAttachHeadersInterceptor(headers));
        }
        return builder.directExecutor()
                .withOption(ChannelOption.ALLOCATOR, BUFFERS)
                .withOption(ChannelOption.RECVBUF_ALLOCATOR, READS)
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
                .disableRetry()
                .disableServiceConfigLookUp()
                .flowControlWindow(WINDOW_BYTES)
                .maxInboundMessageSize(RESPONSE_BYTES)
                .keepAliveTime(KEEPALIVE_SECONDS, TimeUnit.SECONDS)
                .keepAliveTimeout(KEEPALIVE_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .build();
    }

    /** Starts a server, or fails with a message that names the address and the cause. */
    public static Server serve(Address address, Guard guard, List<ServerServiceDefinition> services)
            throws IOException {
        // A JVM allows as much direct memory as heap, unless it is told otherwise.
        return serve(address, guard, services, Runtime.getRuntime().maxMemory() / 4);
    }

    static Server serve(Address address, Guard guard, List<ServerServiceDefinition> services, long stalledBytes)
            throws IOException {
        try {
            return NettyServerBuilder.forAddress(new InetSocketAddress(address.host(), address.port()))
                    .protocolNegotiator(guard.negotiator())
                    .maxConcurrentCallsPerConnection(CALLS_PER_CONNECTION)
                    .directExecutor()
                    .flowControlWindow(WINDOW_BYTES)
                    .withChildOption(ChannelOption.ALLOCATOR, BUFFERS)
                    .withChildOption(ChannelOption.RECVBUF_ALLOCATOR, READS)
                    .maxInboundMessageSize(Limits.REQUEST_BYTES)
                    .keepAliveTime(3 * KEEPALIVE_SECONDS, TimeUnit.SECONDS)
                    .permitKeepAliveTime(KEEPALIVE_SECONDS / 2, TimeUnit.SECONDS)
                    .permitKeepAliveWithoutCalls(true)
                    .intercept(new Stalls(WINDOW_BYTES, stalledBytes))
                    .addServices(services.stream().map(guard::protect).toList())
                    .build()
                    .start();
        } catch (IOException e) {
            throw cannotListen(address, e);
        }
    }

    /** Binds a plain socket, or fails as {@link #serve} does. */
    public static ServerSocketChannel listen(Address address) throws IOException {
        ServerSocketChannel channel = ServerSocketChannel.open();
        try {
            return channel.bind(new InetSocketAddress(address.host(), address.port()), BACKLOG);
        } catch (IOException e) {
            channel.close();
            throw cannotListen(address, e);
        }
    }

    /** Memory off the heap, from the pool that all transports share. The caller must release it. */
    public static ByteBuf buffer(int bytes) {
        return BUFFERS.directBuffer(bytes);
    }

    /** Ends every call and frees the port. */
    public static void stop(Server server) {
        try {
            server.shutdownNow().awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** The error for a port that could not be bound. */
    public static IOException cannotListen(Address address, Exception failure) {
        String cause = String.valueOf(Throwables.getRootCause(failure).getMessage());
        return new IOException(
                "cannot listen on " + address + " (" + cause + "): stop what uses it, or choose another port", failure);
    }
}
