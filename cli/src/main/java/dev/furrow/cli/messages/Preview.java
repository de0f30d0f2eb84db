package dev.furrow.cli.messages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.api.Names;
import dev.furrow.client.StoredMessage;
import java.nio.ByteBuffer;

/** A message's key and body as short cells of a table, with nothing in them that a terminal would act on. */
final class Preview {
    private static final int BODY_BYTES = 48;

    private Preview() {}

    static String key(StoredMessage message) {
        String key = message.key();
        return key == null ? "-" : Names.quote(key);
    }

    static String body(StoredMessage message) {
        ByteBuffer start = message.bodyBuffer().slice().limit(Math.min(message.bodyBytes(), BODY_BYTES));
        return Names.quote(UTF_8.decode(start) + (message.bodyBytes() > BODY_BYTES ? "..." : ""));
    }
}
