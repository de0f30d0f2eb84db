package dev.furrow.cli.messages;

import dev.furrow.client.Message;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What {@code send} puts around each body. */
record Envelope(
        String topic, @Nullable String key, @Nullable String tag, Map<String, String> headers) {
    Message.Builder open() {
        return Message.to(topic).key(key).tag(tag).headers(headers);
    }
}
