package dev.furrow.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Streams;
import com.google.common.primitives.Bytes;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.PullConsumer;
import dev.furrow.client.Reader;
import dev.furrow.client.TopicSettings;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.StoredLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Starts clusters on folders, and looks at the folders. */
abstract class OnFolders {
    static final String FILLING = "x".repeat(200_000);

    @TempDir
    Path folder;

    TestCluster cluster;
    Furrow furrow;

    void start(String name, int shards) throws IOException {
        start(TestCluster.builder(folder.resolve(name)).shards(shards));
    }

    void start(TestCluster.Builder builder) throws IOException {
        stop();
        cluster = builder.start();
        furrow = Furrow.connect(cluster.servers());
    }

    @AfterEach
    void stop() {
        if (cluster != null) {
            furrow.close();
            cluster.close();
            cluster = null;
        }
    }

    void send(String topic, String... bodies) {
        Stream.of(bodies)
                .forEach(body ->
                        furrow.producer().send(Message.to(topic).body(body)).join());
    }

    List<String> read(String topic) {
        try (Reader reader = furrow.reader(topic).open()) {
            return Streams.stream(reader)
                    .map(message -> message.text().replace(FILLING, ""))
                    .toList();
        }
    }

    /** Receives exactly {@code count} messages, and acks them. */
    List<String> ack(String group, String topic, int count) {
        List<Delivery> got = new ArrayList<>();
        try (PullConsumer consumer = furrow.consumer(group).topic(topic).pull()) {
            await().pollDelay(Duration.ZERO).until(() -> {
                got.addAll(consumer.receive(count - got.size(), Duration.ofSeconds(1)));
                return got.size() == count;
            });
            furrow.ack(got).join();
        }
        return got.stream().map(message -> message.text().replace(FILLING, "")).toList();
    }

    /** Writes some segments that retention frees, and waits until {@code log} has a base that says so. */
    void churn(Path log) throws IOException {
        if (furrow.admin().topics().stream().noneMatch(topic -> topic.name().equals("busy"))) {
            furrow.admin().createTopic("busy", TopicSettings.of().queues(1).retention(Duration.ZERO));
        }
        long start = cluster.status(cluster.leader(1)).getCommitPosition();
        send("busy", Collections.nCopies(16, FILLING).toArray(String[]::new));
        await().pollInterval(Duration.ofMillis(20))
                .until(() -> Base.freedBy(Base.read(log)).contains(start + 1_500_000));
    }

    /** Damages the first place where {@code text} is stored, and returns its file. */
    static Path flip(Path log, String text) throws IOException {
        for (Path file : new TreeSet<>(StoredLog.segmentsIn(log).keySet())) {
            byte[] bytes = Files.readAllBytes(file);
            int at = Bytes.indexOf(bytes, text.getBytes(UTF_8));
            if (at >= 0) {
                bytes[at] ^= 1;
                return Files.write(file, bytes);
            }
        }
        throw new AssertionError(text + " is not stored");
    }

    static Map<Path, Integer> fingerprint(Path root) throws IOException {
        Map<Path, Integer> hashes = new TreeMap<>();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.toList()) {
                hashes.put(file, Files.isRegularFile(file) ? Arrays.hashCode(Files.readAllBytes(file)) : 0);
            }
        }
        return hashes;
    }
}
