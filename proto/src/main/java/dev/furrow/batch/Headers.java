package dev.furrow.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The headers of one message: a name and a value for each, as UTF-8 after a varint length. */
public final class Headers {
    private static final byte[] NONE = {};

    private Headers() {}

    public static byte[] encode(Map<String, String> headers) {
        if (headers.isEmpty()) {
            return NONE;
        }
        ByteSink sink = new ByteSink(64);
        headers.forEach((name, value) -> {
            sink.putSized(name.getBytes(UTF_8));
            sink.putSized(value.getBytes(UTF_8));
        });
        return Arrays.copyOf(sink.array, sink.size);
    }

    static Map<String, String> decode(byte[] array, int start, int length) {
        if (length == 0) {
            return Map.of();
        }
        Map<String, String> headers = new LinkedHashMap<>();
        ByteSource source = new ByteSource(array, start, length);
        while (!source.isDone()) {
            headers.put(text(array, source), text(array, source));
        }
        return Collections.unmodifiableMap(headers);
    }

    static void check(byte[] array, int start, int length) {
        ByteSource source = new ByteSource(array, start, length);
        while (!source.isDone()) {
            source.skipSized();
            source.skipSized();
        }
    }

    private static String text(byte[] array, ByteSource source) {
        int length = source.skipSized();
        return new String(array, source.at - length, length, UTF_8);
    }
}
