package dev.furrow.rocketmq;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Strings;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import dev.furrow.api.Limits;
import dev.furrow.gateway.rocketmq.v2.Code;
import dev.furrow.gateway.rocketmq.v2.HeartbeatRequest;
import dev.furrow.gateway.rocketmq.v2.MessagingServiceGrpc;
import dev.furrow.gateway.rocketmq.v2.SendMessageRequest;
import dev.furrow.gateway.rocketmq.v2.SendMessageResponse;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** gRPC and HTTP/2 as the gateway's port serves them. */
class PortTest extends OnGateway {
    @Test
    void answersKeepWithinTheWindowsOfTheirClient() {
        ManagedChannel narrow = NettyChannelBuilder.forAddress(
                        gateway.address().host(), gateway.address().port())
                .usePlaintext()
                .flowControlWindow(200)
                .build();
        channels.add(narrow);
        var async = MessagingServiceGrpc.newFutureStub(narrow);

        // Some answers fit a stream's window and others do not. Together they are several times the connection's.
        List<Future<SendMessageResponse>> sends = IntStream.range(0, 3000)
                .<Future<SendMessageResponse>>mapToObj(i -> {
                    var message = message("m" + i);
                    message.getSystemPropertiesBuilder().setMessageId("i".repeat(1 + i % 250));
                    return async.sendMessage(
                            SendMessageRequest.newBuilder().addMessages(message).build());
                })
                .toList();

        assertThat(sends).extracting(send -> send.get().getStatus().getCode()).containsOnly(Code.OK);
        assertThat(furrow.admin().topic(name).messages()).isEqualTo(sends.size());
    }

    @Test
    void aCallThatCannotBeReadIsRefusedAndItsConnectionGoesOn() throws Exception {
        assertThatThrownBy(() -> send(message("x".repeat(Limits.REQUEST_BYTES))))
                .hasMessageContainingAll("RESOURCE_EXHAUSTED", "over the limit");
        assertThatThrownBy(() -> api.withCompression("gzip")
                        .sendMessage(SendMessageRequest.newBuilder()
                                .addMessages(message("x"))
                                .build()))
                .hasMessage("UNIMPLEMENTED: a request cannot be compressed");
        var empty = ClientCalls.blockingBidiStreamingCall(
                api.getChannel(), MessagingServiceGrpc.getHeartbeatMethod(), CallOptions.DEFAULT);
        empty.halfClose();
        assertThat(empty.read().getStatus().getCode()).isEqualTo(Code.BAD_REQUEST);

        assertThat(send(message("x")).getStatus().getCode()).isEqualTo(Code.OK);
        assertThat(furrow.admin().topic(name).messages()).isEqualTo(1);
    }

    @Test
    void aClientThatCancelsAllItsCallsKeepsItsConnectionAndItsQuota() throws Exception {
        var stream = MessagingServiceGrpc.newBlockingV2Stub(api.getChannel()).telemetry();
        HeartbeatRequest large = HeartbeatRequest.newBuilder()
                .setGroup(named("x".repeat(4 << 20)))
                .build();

        // Each round holds a third of the quota.
        for (int round = 0; round < 4; round++) {
            var calls = IntStream.range(0, 9000)
                    .mapToObj(i -> api.getChannel()
                            .newCall(MessagingServiceGrpc.getReceiveMessageMethod(), CallOptions.DEFAULT))
                    .toList();
            calls.forEach(call -> call.start(new ClientCall.Listener<>() {}, new Metadata()));
            assertThat(api.heartbeat(large).getStatus().getCode()).isEqualTo(Code.OK);
            calls.forEach(call -> call.cancel("it timed out", null));
        }

        stream.halfClose();
        assertThat(stream.read()).isNull();
    }

    @Test
    void aClientThatCallsAndCancelsIsDroppedOnlyOnceItReadsNoAnswers() throws IOException {
        int rounds = 200;
        try (Socket socket =
                new Socket(gateway.address().host(), gateway.address().port())) {
            socket.setSoTimeout(20_000);
            OutputStream out = socket.getOutputStream();
            DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            out.write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(US_ASCII));
            out.write(frame(Http2FrameTypes.SETTINGS, 0, 0, new byte[0]));

            for (int round = 0; round < rounds; round++) {
                int lastStream = callAndCancel(out, round);
                for (int stream = 0; stream != lastStream; ) {
                    int length = in.readInt() >>> Byte.SIZE;
                    in.skipNBytes(1);
                    stream = in.readInt();
                    in.skipNBytes(length);
                }
            }

            assertThatThrownBy(() -> {
                        for (int round = rounds; round < 3 * rounds; round++) {
                            callAndCancel(out, round);
                        }
                    })
                    .isInstanceOf(SocketException.class);
        }
        assertThat(send(message("x")).getStatus().getCode()).isEqualTo(Code.OK);
    }

    /** Makes 500 calls of unknown methods, whose answers repeat their names. Returns the last one's stream. */
    private static int callAndCancel(OutputStream out, int round) throws IOException {
        ByteArrayOutputStream frames = new ByteArrayOutputStream();
        int stream = 1000 * round - 1;
        for (int call = 0; call < 500; call++) {
            stream += 2;
            // In HPACK: the name ":path", and a value of 126 bytes.
            byte[] path = ("\4\176/" + Strings.padStart(Integer.toString(stream), 125, 'x')).getBytes(US_ASCII);
            frames.write(frame(Http2FrameTypes.HEADERS, Http2Flags.END_HEADERS | Http2Flags.END_STREAM, stream, path));
            frames.write(
                    frame(Http2FrameTypes.RST_STREAM, 0, stream, Ints.toByteArray((int) Http2Error.CANCEL.code())));
        }
        frames.writeTo(out);
        return stream;
    }

    // | length:3 | type:1 | flags:1 | stream:4 | payload |
    private static byte[] frame(byte type, int flags, int stream, byte[] payload) {
        return Bytes.concat(
                Ints.toByteArray(payload.length << Byte.SIZE | type),
                new byte[] {(byte) flags},
                Ints.toByteArray(stream),
                payload);
    }

    @Test
    void aConnectionThatSpeaksSomethingElseIsClosed() throws IOException {
        for (String greeting : List.of("GET / HTTP/1.1\r\nHost: mq.example\r\n\r\n", "\26\3\1\0\4none")) {
            try (Socket socket =
                    new Socket(gateway.address().host(), gateway.address().port())) {
                socket.setSoTimeout(20_000);
                socket.getOutputStream().write(greeting.getBytes(US_ASCII));

                assertThat(socket.getInputStream().readAllBytes()).hasSizeLessThan(1000);
            }
        }
        assertThat(send(message("x")).getStatus().getCode()).isEqualTo(Code.OK);
    }
}
