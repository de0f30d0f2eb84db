package dev.furrow.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.furrow.batch.BatchBuilder;
import dev.furrow.batch.BatchMessage;
import dev.furrow.batch.Compression;
import dev.furrow.batch.Headers;
import dev.furrow.v1.QueueBatch;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** A message to send, with an id of its own. Its key and tag may be null. */
record TestMessage(long sequence, String body, String key, String tag, Map<String, String> headers) {
    private static final long PRODUCER = 2;
    private static final AtomicLong SEQUENCES = new AtomicLong();

    static TestMessage message(String body) {
        return new TestMessage(SEQUENCES.incrementAndGet(), body, null, null, Map.of());
    }

    /** The messages must be in the order in which they were made. */
    static QueueBatch.Builder batchOf(int topic, int queue, List<TestMessage> messages) {
        BatchBuilder builder = new BatchBuilder(PRODUCER, 0);
        for (TestMessage it : messages) {
            builder.add(it.sequence, bytes(it.key), bytes(it.tag), Headers.encode(it.headers), bytes(it.body));
        }
        return QueueBatch.newBuilder()
                .setTopicId(topic)
                .setQueue(queue)
                .setBatch(ByteString.copyFrom(builder.build(Compression.LZ4)));
    }

    TestMessage withKey(String key) {
        return new TestMessage(sequence, body, key, tag, headers);
    }

    TestMessage withTag(String tag) {
        return new TestMessage(sequence, body, key, tag, headers);
    }

    TestMessage withHeader(String name, String value) {
        return new TestMessage(sequence, body, key, tag, Map.of(name, value));
    }

    String id() {
        return BatchMessage.id(PRODUCER, sequence);
    }

    /** Alone in a batch for queue 0. */
    QueueBatch.Builder to(int topic) {
        return batchOf(topic, 0, List.of(this));
    }

    private static byte[] bytes(String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }
}
