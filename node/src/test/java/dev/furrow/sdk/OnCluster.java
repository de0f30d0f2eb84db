package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import dev.furrow.client.ConsumerBuilder;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.FurrowException;
import dev.furrow.client.GroupDetail;
import dev.furrow.client.Message;
import dev.furrow.client.PullConsumer;
import dev.furrow.client.Reader;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.StoredMessage;
import dev.furrow.node.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Gives a test class one cluster and one connection, and each test a name of its own for its topic and group. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnCluster {
    static final Duration SOON = Duration.ofSeconds(30);

    TestCluster cluster;
    Furrow furrow;
    String name;

    private int tests;

    TestCluster.Builder shape(TestCluster.Builder oneBroker) {
        return oneBroker;
    }

    @BeforeAll
    void startCluster(@TempDir Path folder) throws IOException {
        cluster = shape(TestCluster.builder(folder)).start();
        furrow = Furrow.connect(cluster.servers());
    }

    @BeforeEach
    void chooseName(TestInfo test) {
        name = test.getTestMethod().orElseThrow().getName() + "-" + tests++;
    }

    @AfterAll
    void stopCluster() {
        furrow.close();
        cluster.close();
    }

    static ConditionFactory eventually() {
        return await().atMost(SOON).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
    }

    /** "0", "1" and so on. */
    static List<String> numbers(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toList();
    }

    static List<String> texts(Iterable<? extends StoredMessage> messages) {
        List<String> texts = new ArrayList<>();
        messages.forEach(message -> texts.add(message.text()));
        return texts;
    }

    static FurrowException failure(CompletableFuture<?> future) {
        return FurrowException.of(catchThrowableOfType(CompletionException.class, future::join));
    }

    /** Creates the test's topic, and deals {@link #numbers} to its queues in turn. */
    void fill(int queues, int count) {
        furrow.admin().createTopic(name, queues);
        IntStream.range(0, count)
                .mapToObj(i -> furrow.producer()
                        .send(Message.to(name).queue(i % queues).body(Integer.toString(i))))
                .toList()
                .forEach(CompletableFuture::join);
    }

    /** Sends the numbers {@code from} up to {@code to}, with {@code keys} keys in turn. */
    void sendKeyed(int keys, int from, int to) {
        IntStream.range(from, to)
                .mapToObj(i -> furrow.producer()
                        .send(Message.to(name).key("key-" + i % keys).body(Integer.toString(i))))
                .toList()
                .forEach(CompletableFuture::join);
    }

    SendReceipt send(String text) {
        return furrow.producer().send(Message.to(name).body(text)).join();
    }

    SendReceipt send(Message message) {
        return furrow.producer().send(message).join();
    }

    /** Receives until it has {@code count} messages. */
    static List<Delivery> receive(PullConsumer consumer, int count) {
        List<Delivery> received = new ArrayList<>();
        while (received.size() < count) {
            List<Delivery> more = consumer.receive(count - received.size(), SOON);
            assertThat(more).as("after %s", received).isNotEmpty();
            received.addAll(more);
        }
        return received;
    }

    List<StoredMessage> readAll() {
        return readAll(name);
    }

    List<StoredMessage> readAll(String topic) {
        try (Reader reader = furrow.reader(topic).open()) {
            return Lists.newArrayList(reader);
        }
    }

    ConsumerBuilder consumer() {
        return furrow.consumer(name).topic(name);
    }

    GroupDetail.Subscription progress() {
        return furrow.admin().group(name).subscriptions().get(0);
    }

    /** Waits until the group has acked everything. */
    void awaitAllAcked() {
        eventually()
                .untilAsserted(() -> assertThat(progress().queues()).allMatch(queue -> queue.floor() == queue.end()));
    }
}
