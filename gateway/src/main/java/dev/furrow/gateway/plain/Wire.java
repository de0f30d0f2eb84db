package dev.furrow.gateway.plain;

import dev.furrow.client.StoredMessage;
import dev.furrow.gateway.upstream.Times;
import dev.furrow.rpc.Buffers;
import dev.furrow.v1.IncomingMessage;
import java.util.Optional;

/** Translates the values that several calls share. */
final class Wire {
    /** Keeps a response of small messages within {@link #RESPONSE_BYTES}. */
    static final int MESSAGES_MAX = 10_000;
    /** What a gRPC client accepts unless it is told otherwise. */
    static final int RESPONSE_BYTES = 4 << 20;

    private Wire() {}

    static IncomingMessage.Builder incoming(StoredMessage stored) {
        IncomingMessage.Builder message = IncomingMessage.newBuilder()
                .setId(stored.id())
                .setTopic(stored.topic())
                .setQueue(stored.queue())
                .setTime(Times.timestamp(stored.time()))
                .setBody(Buffers.wrap(stored.bodyBuffer()));
        stored.lookupKeys().forEach(message::addLookupKeys);
        stored.headers().forEach(message::putHeaders);
        Optional.ofNullable(stored.key()).ifPresent(message::setKey);
        Optional.ofNullable(stored.tag()).ifPresent(message::setTag);
        return message;
    }
}
