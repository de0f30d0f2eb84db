package dev.furrow.sdk;

import static dev.furrow.sdk.OnCluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.google.common.collect.MoreCollectors;
import com.google.common.io.MoreFiles;
import dev.furrow.client.Admin;
import dev.furrow.client.ClusterStatus;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Message;
import dev.furrow.client.PullConsumer;
import dev.furrow.client.Reader;
import dev.furrow.client.TopicDetail;
import dev.furrow.node.TestCluster;
import dev.furrow.node.inspect.Detachment;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

/** Brokers and shards come and go while a producer sends, and none of its sends may fail. */
class MembershipTest {
    private final AtomicInteger confirmed = new AtomicInteger();

    @TempDir
    Path folder;

    private TestCluster cluster;
    private Furrow furrow;
    private Admin admin;
    private CompletableFuture<Void> load;
    private volatile boolean sending = true;

    @AfterEach
    void stop() {
        sending = false;
        furrow.close();
        cluster.close();
    }

    @Test
    @Execution(CONCURRENT)
    void oneBrokerGrowsIntoThreeAndIsThenReplacedItself() throws IOException {
        startUnderLoad(1);
        add("broker-2", "broker-1");
        assertThat(add("broker-3", "broker-1")).containsExactly("broker-1", "broker-2", "broker-3");

        // Its settings name no member, and those of broker-2 do not name broker-3.
        cluster.stop("broker-1");
        awaitMoreSends();
        cluster.start("broker-1");
        assertThat(add("broker-4", "broker-2")).hasSize(4);
        admin.transferLeader("broker-1");
        assertThat(cluster.leader(1)).isEqualTo("broker-1");
        assertThat(admin.removeBroker("broker-1")).containsExactly("broker-2", "broker-3", "broker-4");
        awaitBrokers("broker-2", "broker-3", "broker-4");

        cluster.stop(cluster.leader(1));
        awaitMoreSends();
        assertNothingLost();
    }

    @Test
    @Execution(CONCURRENT)
    void aSecondBrokerThatDiesAsItIsAddedStillVotes() throws IOException {
        startUnderLoad(1);
        assertNothingLost();
        add("broker-2", "broker-1");
        Path raft = cluster.folder("broker-2").resolve("log/raft");
        byte[] early = Files.readAllBytes(raft.resolve("snapshot"));
        cluster.stop("broker-2");
        cluster.stop("broker-1");
        Files.write(raft.resolve("snapshot"), early);
        Files.delete(raft.resolve("promised"));
        cutAfterJointConfiguration(raft);

        cluster.start("broker-2");
        cluster.start("broker-1");

        cluster.awaitReady();
        assertNothingLost();
    }

    @Test
    @Execution(CONCURRENT)
    void aRollingRestartFailsNoSendAndChangesThatWouldHarmAreRefused() throws IOException {
        startUnderLoad(3);
        for (String broker : cluster.brokers()) {
            admin.transferLeader(broker);
            long term = cluster.status(broker).getRoute().getTerm();
            cluster.stop(broker);
            assertThat(cluster.status(cluster.leader(1)).getRoute().getTerm()).isGreaterThan(term);
            awaitMoreSends();
            cluster.start(broker);
            cluster.awaitReady();
        }

        cluster.stop("broker-3");
        try (Furrow hasty =
                Furrow.builder(cluster.servers()).timeout(Duration.ofSeconds(1)).connect()) {
            assertThatThrownBy(() -> hasty.admin().removeBroker("broker-2")).hasMessageContaining("only 1 of 2");
        }
        assertThatThrownBy(() -> admin.removeBroker("broker-9")).hasMessageContaining("no shard has");
        assertThatThrownBy(() -> admin.addBroker(
                        1, "broker-9", cluster.address("broker-2").toString()))
                .hasMessageContaining("is the address of broker-2");
        assertThat(admin.removeBroker("broker-3")).containsExactly("broker-1", "broker-2");
        awaitBrokers("broker-1", "broker-2");
        cluster.start("broker-3");
        assertThat(admin.addBroker(1, "broker-3", cluster.address("broker-3").toString()))
                .hasSize(3);
        assertNothingLost();
    }

    @Test
    @Execution(CONCURRENT)
    void theLastReplicaOfAShardIsDetachedAndGrowsAgain() throws IOException {
        startUnderLoad(3);
        assertNothingLost();
        String last = cluster.leader(1);
        cluster.close();
        List<String> lost =
                cluster.brokers().stream().filter(name -> !name.equals(last)).toList();
        MoreFiles.deleteRecursively(cluster.folder(lost.get(0)));

        Detachment.detach(cluster.folder(last));
        for (String node : List.of("nameserver-1", last, lost.get(0))) {
            cluster.start(node);
        }
        admin.addBroker(1, lost.get(0), cluster.address(lost.get(0)).toString());
        cluster.start(lost.get(1));
        assertThatThrownBy(() -> admin.addBroker(
                        1, lost.get(1), cluster.address(lost.get(1)).toString()))
                .hasMessageContaining("another shard or cluster");
        admin.transferLeader(lost.get(0));
        assertNothingLost();
    }

    @Test
    @Execution(CONCURRENT)
    void aShardThatIsAddedGetsQueuesOfNewTopicsAndKeepsTheirDeadLetters() throws IOException {
        startUnderLoad(1);
        admin.createGroup("billing", GroupSettings.of().maxAttempts(1));
        cluster.add("broker-2", 2);
        eventually().until(() -> admin.clusterStatus().brokers().size() == 2);
        AtomicInteger tries = new AtomicInteger();
        // The first shard hears of the second from the name server, as this client has.
        String topic = eventually()
                .until(
                        () -> admin.createTopic("wide-" + tries.incrementAndGet())
                                .name(),
                        name -> admin.topic(name).queues().size() == 2);
        TopicDetail.Queue queue = admin.topic(topic).queues().stream()
                .filter(it -> it.shard() == 2)
                .findAny()
                .orElseThrow();

        furrow.producer()
                .send(Message.to(topic).queue(queue.queue()).body("bad"))
                .join();
        try (PullConsumer consumer = furrow.consumer("billing").topic(topic).pull()) {
            Delivery delivery = OnCluster.receive(consumer, 1).get(0);
            delivery.reject("no good").join();
            eventually()
                    .untilAsserted(() -> assertThat(admin.topic("billing.dlq").queues())
                            .extracting(TopicDetail.Queue::end)
                            .containsExactly(0L, 1L));
        }
        assertNothingLost();
    }

    private void startUnderLoad(int brokers) throws IOException {
        cluster = TestCluster.builder(folder).brokersPerShard(brokers).start();
        furrow = Furrow.connect(cluster.servers());
        admin = furrow.admin();
        admin.createTopic("load", 1);
        load = CompletableFuture.runAsync(
                () -> {
                    for (; sending; confirmed.incrementAndGet()) {
                        furrow.producer()
                                .send(Message.to("load").body(confirmed.toString()))
                                .join();
                    }
                },
                task -> new Thread(task).start());
        awaitMoreSends();
    }

    private List<String> add(String broker, String known) throws IOException {
        cluster.add(broker, 1, known);
        return admin.addBroker(1, broker, cluster.address(broker).toString());
    }

    /** Ratis's file is a header of 8 bytes, and then each entry with its length before it and a checksum after it. */
    private static void cutAfterJointConfiguration(Path raft) throws IOException {
        Path segment;
        try (Stream<Path> files = Files.walk(raft)) {
            segment = files.filter(it -> it.toString().contains("log_inprogress_"))
                    .collect(MoreCollectors.onlyElement());
        }
        byte[] bytes = Files.readAllBytes(segment);
        ByteArrayInputStream in = new ByteArrayInputStream(bytes, 8, bytes.length - 8);
        for (boolean joint = false; !joint; in.skipNBytes(Integer.BYTES)) {
            joint = LogEntryProto.parseDelimitedFrom(in).getConfigurationEntry().getOldPeersCount() > 0;
        }
        Files.write(segment, Arrays.copyOf(bytes, bytes.length - in.available()));
    }

    private void awaitMoreSends() {
        int wanted = confirmed.get() + 20;
        eventually().until(() -> confirmed.get() >= wanted || load.isDone());
        assertThat(load).isNotDone();
    }

    private void awaitBrokers(String... names) {
        eventually()
                .untilAsserted(() -> assertThat(admin.clusterStatus().brokers())
                        .extracting(ClusterStatus.Broker::name)
                        .containsExactly(names));
    }

    private void assertNothingLost() {
        sending = false;
        load.join();
        try (Reader reader = furrow.reader("load").open()) {
            assertThat(OnCluster.texts(reader)).isEqualTo(OnCluster.numbers(confirmed.get()));
        }
    }
}
