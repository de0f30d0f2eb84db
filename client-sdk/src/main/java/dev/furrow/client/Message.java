package dev.furrow.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A message to send. It shares its body's array, which {@link Producer#send} copies before it returns. */
public final class Message {
    private final String topic;
    private final @Nullable String key;
    private final @Nullable String tag;
    private final Map<String, String> headers;
    private final OptionalInt queue;
    private final byte[] body;

    private Message(Builder builder, byte[] body) {
        topic = builder.topic;
        key = builder.key;
        tag = builder.tag;
        headers =
                builder.headers == null ? Map.of() : Collections.unmodifiableMap(new LinkedHashMap<>(builder.headers));
        queue = builder.queue;
        this.body = requireNonNull(body, "body");
    }

    public static Builder to(String topic) {
        return new Builder(topic);
    }

    public String topic() {
        return topic;
    }

    public @Nullable String key() {
        return key;
    }

    public @Nullable String tag() {
        return tag;
    }

    public Map<String, String> headers() {
        return headers;
    }

    public OptionalInt queue() {
        return queue;
    }

    public byte[] body() {
        return body;
    }

    /** Describes a message. The body comes last. */
    public static final class Builder {
        private final String topic;
        private @Nullable String key;
        private @Nullable String tag;
        private @Nullable Map<String, String> headers;
        private OptionalInt queue = OptionalInt.empty();

        private Builder(String topic) {
            this.topic = requireNonNull(topic, "topic");
        }

        /** Messages with the same key go to the same queue, and so stay in order. */
        public Builder key(@Nullable String key) {
            this.key = key;
            return this;
        }

        public Builder tag(@Nullable String tag) {
            this.tag = tag;
            return this;
        }

        public Builder header(String name, String value) {
            if (headers == null) {
                headers = new LinkedHashMap<>();
            }
            headers.put(requireNonNull(name, "name"), requireNonNull(value, "value"));
            return this;
        }

        public Builder headers(Map<String, String> headers) {
            headers.forEach(this::header);
            return this;
        }

        /** Chooses the queue, whatever the key. */
        public Builder queue(int queue) {
            this.queue = OptionalInt.of(queue);
            return this;
        }

        public Message body(byte[] body) {
            return new Message(this, body);
        }

        /** A body of UTF-8. */
        public Message body(String text) {
            return body(text.getBytes(UTF_8));
        }
    }
}
