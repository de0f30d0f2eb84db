package dev.furrow.cli.messages;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import dev.furrow.api.Names;
import dev.furrow.client.StoredMessage;
import java.nio.ByteBuffer;

/** A message's id, key and body as short cells of a table, with nothing in them that a terminal would act on. */
final class Preview {
    private static final int BODY_BYTES = 48;

    private Preview() {}

    /** A broker refuses only ASCII's control characters in an id that a sender chose. */
    static String id(String id) {
        return CharMatcher.ascii().matchesAllOf(id) ? id : Names.quote(id);
    }

    static String key(StoredMessage message) {
        String key = message.key();
        return key == null ? "-" : Names.quote(key);
    }

    static String body(StoredMessage message) {
        ByteBuffer start = message.bodyBuffer().slice().limit(Math.min(message.bodyBytes(), BODY_BYTES));
        return Names.quote(UTF_8.decode(start) + (message.bodyBytes() > BODY_BYTES ? "..." : ""));
    }
}
