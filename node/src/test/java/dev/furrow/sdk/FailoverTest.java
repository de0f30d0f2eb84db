package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.furrow.client.Checker;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Ordering;
import dev.furrow.client.Producer;
import dev.furrow.client.Reader;
import dev.furrow.client.SendException;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.StoredMessage;
import dev.furrow.client.Transaction;
import dev.furrow.node.TestCluster;
import dev.furrow.v1.ErrorCode;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailoverTest extends OnCluster {
    @Override
    TestCluster.Builder shape(TestCluster.Builder oneBroker) {
        return oneBroker.brokersPerShard(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theLossOfTheLeaderNeitherLosesNorRepeatsNorReordersASend(boolean nameServerUp) throws Exception {
        fill(1, 0);
        List<String> stopped = new ArrayList<>(nameServerUp ? List.of() : cluster.nameServers());
        stopped.forEach(cluster::stop);
        Set<String> received = ConcurrentHashMap.newKeySet();
        AtomicInteger confirmed = new AtomicInteger();
        AtomicBoolean enough = new AtomicBoolean();
        try (Producer producer = furrow.newProducer().bufferBytes(64 << 10).build();
                Listener listener =
                        consumer().lease(Duration.ofSeconds(1)).listen(delivery -> received.add(delivery.text()));
                Reader reader = furrow.reader(name).follow(true).open()) {
            CompletableFuture<List<CompletableFuture<Void>>> sending =
                    CompletableFuture.supplyAsync(() -> IntStream.iterate(0, i -> !enough.get(), i -> i + 1)
                            .mapToObj(i -> producer.send(Message.to(name).body(Integer.toString(i)))
                                    .thenRun(confirmed::incrementAndGet))
                            .toList());
            try {
                eventually().until(() -> listener.acked() > 2000);
                String leader = cluster.leader(1);
                stopped.add(leader);
                cluster.stop(leader);
                int atTheLoss = confirmed.get();
                eventually().until(() -> confirmed.get() > atTheLoss + 2000);
            } finally {
                enough.set(true);
            }
            sending.join().forEach(CompletableFuture::join);
            List<String> sent = numbers(sending.join().size());

            assertThat(texts(readAll())).isEqualTo(sent);
            assertThat(texts(Iterables.limit(reader, sent.size()))).isEqualTo(sent);
            awaitAllAcked();
            assertThat(received).isEqualTo(Set.copyOf(sent));
            assertThat(furrow.admin().clusterStatus().isHealthy()).isTrue();
        } finally {
            restart(stopped);
        }
    }

    @Test
    void aReceiptOutlivesItsLeader() throws IOException {
        fill(1, 1);
        String leader = cluster.leader(1);
        String follower = cluster.brokers().stream()
                .filter(broker -> !broker.equals(leader))
                .findFirst()
                .orElseThrow();
        try (Furrow viaFollower = Furrow.connect(cluster.address(follower).toString())) {
            Delivery delivery = viaFollower
                    .consumer(name)
                    .topic(name)
                    .pull()
                    .receive(1, SOON, Duration.ofHours(1))
                    .get(0);
            cluster.stop(leader);
            try {
                viaFollower.admin().createTopic(name + ".during-the-election");
                furrow.receipts(List.of(delivery.receipt())).ack().join();
                awaitAllAcked();
            } finally {
                restart(List.of(leader));
            }
        }
    }

    @Test
    void withNoBrokerASendIsRefusedAndAListenerWaits() throws IOException {
        fill(1, 0);
        try (Furrow impatient =
                Furrow.builder(cluster.servers()).timeout(Duration.ofSeconds(2)).connect()) {
            Listener listener = impatient.consumer(name).topic(name).listen(delivery -> {});
            listener.subscribed().join();
            cluster.brokers().parallelStream().forEach(cluster::stop);
            try {
                assertThat((SendException) failure(
                                impatient.producer().send(Message.to(name).body("lost"))))
                        .returns(SendException.Outcome.REFUSED, SendException::outcome)
                        .returns(true, SendException::isRetriable);
                assertThat(listener.isConnected()).isFalse();
                assertThat(impatient.admin().clusterStatus().isHealthy()).isFalse();
            } finally {
                restart(cluster.brokers());
            }
            assertThat(send("kept").offset()).isZero();
            eventually().until(() -> listener.acked() == 1);
        }
    }

    @Test
    void timersTransactionsOrderAndAtomicWritesOutliveTheLeader() throws IOException {
        fill(2, 0);
        String held = furrow.admin().createTopic(name + "-held").name();
        Transaction abandoned =
                furrow.producer().prepare(Message.to(held).body("commit")).join();
        Transaction doomed =
                furrow.producer().prepare(Message.to(held).body("rollback")).join();
        Checker checker = open -> open.text().equals("commit") ? Checker.Decision.COMMIT : Checker.Decision.ROLLBACK;
        List<Listener> listeners = new ArrayList<>();
        for (Ordering ordering : List.of(Ordering.KEY, Ordering.QUEUE)) {
            String group = name + "-" + ordering;
            furrow.admin()
                    .createGroup(group, GroupSettings.of().ordering(ordering).backoff(Duration.ZERO));
            furrow.admin().createTopic(group, 2);
            listeners.add(furrow.consumer(group)
                    .topic(name)
                    .concurrency(4)
                    .lease(Duration.ofSeconds(1))
                    .listen(delivery -> furrow.atomic()
                            .send(Message.to(group).key(delivery.key()).body(delivery.text()))
                            .ack(delivery)
                            .commit()
                            .join()));
        }
        String leader = cluster.leader(1);
        Producer producer = furrow.newProducer().checker(checker, held).build();
        sendKeyed(8, 0, 200);
        eventually().until(() -> listeners.stream().allMatch(listener -> listener.acked() > 0));
        SendReceipt timer = send(Message.to(held).delay(Duration.ofSeconds(1)).body("timer"));
        SendReceipt recalled = send(Message.to(held).delay(Duration.ofHours(1)).body("recalled"));
        cluster.stop(leader);
        try (producer) {
            sendKeyed(8, 200, 300);
            furrow.recall(recalled.handle()).join();
            eventually().until(() -> furrow.admin().transactions(held).findAny().isEmpty());
            assertThat(failure(abandoned.rollback()).code()).isEqualTo(ErrorCode.ALREADY_DECIDED);
            assertThat(failure(doomed.commit()).code()).isEqualTo(ErrorCode.ALREADY_DECIDED);
            eventually()
                    .untilAsserted(() -> assertThat(texts(readAll(held))).containsExactlyInAnyOrder("timer", "commit"));
            assertThat(failure(furrow.recall(timer.handle())).code()).isEqualTo(ErrorCode.ALREADY_DECIDED);

            eventually().until(() -> listeners.stream().allMatch(listener -> listener.acked() == 300));
            assertThat(textsBy(name + "-KEY", StoredMessage::key)).isEqualTo(textsBy(name, StoredMessage::key));
            assertThat(textsBy(name + "-QUEUE", StoredMessage::queue)).isEqualTo(textsBy(name, StoredMessage::queue));
        } finally {
            listeners.forEach(Listener::close);
            restart(List.of(leader));
        }
    }

    private Map<Object, List<String>> textsBy(String topic, Function<StoredMessage, Object> unit) {
        return readAll(topic).stream()
                .collect(Collectors.groupingBy(unit, Collectors.mapping(StoredMessage::text, Collectors.toList())));
    }

    private void restart(List<String> nodes) throws IOException {
        for (String node : nodes) {
            cluster.start(node);
        }
        cluster.awaitReady();
    }
}
