package dev.furrow.client.produce;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.api.Placement;
import dev.furrow.batch.Aliases;
import dev.furrow.batch.Headers;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Message;
import dev.furrow.client.SendException;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.v1.Topic;
import org.jspecify.annotations.Nullable;

/** Encodes, checks and places a message. The parts stay apart, so that a send makes no object to hold them. */
final class Parts {
    private static final byte[] NO_HEADERS = {};

    private Parts() {}

    /** Looks up a topic that takes sends. May block. */
    static Directory.Stamped<Topic> topic(Cluster cluster, String name) {
        return takingSends(cluster.lookup().topic(name));
    }

    static Directory.Stamped<Topic> takingSends(Directory.Stamped<Topic> found) {
        if (found.value().getDeadLettersOfGroup() != 0) {
            throw ApiException.invalid("topic " + Names.quote(found.value().getName())
                    + " takes only its group's dead letters: reject a delivery instead");
        }
        return found;
    }

    /** The queue that the caller, the key or the idempotency key chose, or -1 if any will do. */
    static int chosenQueue(Topic topic, Message message, byte @Nullable [] key) {
        if (message.queue().isPresent()) {
            Checks.queue(topic, message.queue().getAsInt());
            return message.queue().getAsInt();
        }
        byte[] route = key != null ? key : utf8(message.idempotencyKey());
        return route == null ? -1 : Placement.queueOf(topic, route);
    }

    /** Checks the limits, and returns the bytes that the message's parts take. */
    static int checkedBytes(
            Message message, byte @Nullable [] key, byte @Nullable [] tag, Aliases aliases, byte[] headers) {
        int keyBytes = key == null ? 0 : key.length;
        int tagBytes = tag == null ? 0 : tag.length;
        Limits.checkBytes("the body", message.body().length, Limits.BODY_BYTES);
        Limits.checkBytes("the key", keyBytes, Limits.KEY_BYTES);
        Limits.checkBytes("the tag", tagBytes, Limits.TAG_BYTES);
        Limits.checkBytes("the set of headers", headers.length, Limits.HEADERS_BYTES);
        return message.body().length + keyBytes + tagBytes + aliases.sizeBytes() + headers.length;
    }

    /** The same for a caller that has no use for the parts. */
    static int checkedBytes(Message message) {
        return checkedBytes(message, utf8(message.key()), utf8(message.tag()), aliases(message), headers(message));
    }

    static Aliases aliases(Message message) {
        return Aliases.of(message.id(), message.lookupKeys());
    }

    static byte[] headers(Message message) {
        return message.headers().isEmpty() ? NO_HEADERS : Headers.encode(message.headers());
    }

    static byte @Nullable [] utf8(@Nullable String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }

    static SendException refusal(Throwable thrown) {
        FurrowException cause = FurrowException.of(thrown);
        return new SendException(cause.code(), cause.getMessage(), SendException.Outcome.REFUSED);
    }
}
