package dev.furrow.broker.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.batch.Batch;
import dev.furrow.batch.BatchBuilder;
import dev.furrow.batch.BatchCursor;
import dev.furrow.batch.Compression;
import dev.furrow.batch.Headers;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/** Puts one message to a filter, through the cursor that a broker would pick. */
final class Messages {
    private Messages() {}

    static MessageFilter where(String sql) {
        return MessageFilter.compile(List.of(), sql);
    }

    static boolean passes(MessageFilter filter, String key, String tag, Map<String, String> headers) {
        BatchBuilder builder = new BatchBuilder(1, 512);
        builder.add(0, utf8(key), utf8(tag), Headers.encode(headers), new byte[256]);
        Batch batch = Batch.parse(builder.build(Compression.LZ4));
        BatchCursor at = filter.needsHeaders() ? batch.cursor() : batch.directoryCursor();
        BitSet passed = new BitSet();
        filter.select(at, 1, passed::set);
        return passed.get(0);
    }

    static byte[] utf8(String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }
}
