package dev.furrow.node;

import static com.google.common.base.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.google.common.collect.Range;
import com.google.common.io.MoreFiles;
import dev.furrow.client.Message;
import dev.furrow.node.backup.Backup;
import dev.furrow.node.backup.Restore;
import dev.furrow.node.inspect.Dump;
import dev.furrow.node.inspect.Verification;
import dev.furrow.security.Credentials;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.StoredLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

class BackupTest extends OnFolders {
    @Test
    @Execution(CONCURRENT)
    void aSecondBackupFetchesWhatIsNewDropsWhatIsFreedAndRestoresAll() throws IOException {
        start("live", 1);
        furrow.admin().createTopic("orders", 1);
        furrow.admin().createTopic("passing", 1);
        send("orders", "a" + FILLING, "b" + FILLING);
        ack("billing", "orders", 1);
        furrow.producer()
                .send(Message.to("orders").delay(Duration.ofDays(1)).body("timer"))
                .join();
        furrow.producer().prepare(Message.to("orders").body("undecided")).join();
        Path log = cluster.folder("broker-1").resolve("log");
        churn(log);
        send("passing", Collections.nCopies(15, FILLING).toArray(String[]::new));
        churn(log);
        Backup.Result first = backUp(1);
        assertThat(first.storedBytes()).isEqualTo(first.fetchedBytes()).isLessThan(first.position());
        send("orders", "c");
        assertThat(backUp(1).fetchedBytes()).isBetween(1L, 1000L);

        furrow.admin().deleteTopic("passing");
        await().until(() -> Base.read(log).freed().encloses(Range.closed(2_000_000L, 8_000_000L)));
        Set<Path> before =
                StoredLog.segmentsIn(folder.resolve("backup/shard-1")).keySet();
        send("orders", "d");
        backUp(1);
        send("orders", "too late");

        assertThat(before).anyMatch(Files::notExists);
        assertThat(Verification.of(folder.resolve("backup"), bytes -> {}).damage())
                .isEmpty();
        restore().cluster(folder.resolve("restored"));
        List<String> held = new ArrayList<>();
        Dump.print(
                folder.resolve("restored"),
                0,
                Long.MAX_VALUE,
                line -> held.add(line.get("type") + " " + line.get("body")));
        assertThat(held).contains("held timer");
        start("restored", 1);
        assertThat(read("orders")).containsExactly("a", "b", "c", "d");
        furrow.commit(furrow.admin().transactions().findFirst().orElseThrow().handle())
                .join();
        assertThat(ack("billing", "orders", 4)).containsExactly("b", "c", "d", "undecided");
        assertThatIOException().isThrownBy(() -> backUp(1)).withMessageContaining("another cluster");
    }

    @Test
    @Execution(CONCURRENT)
    void anInterruptedBackupLeavesThePreviousOneAndIsTakenUpAgain() throws IOException {
        start("live", 1);
        furrow.admin().createTopic("orders", 1);
        send("orders", "first");
        backUp(1);
        send("orders", "second" + FILLING, "third" + FILLING);
        churn(cluster.folder("broker-1").resolve("log"));
        send("orders", "last" + FILLING);
        AtomicLong fetched = new AtomicLong();

        assertThatThrownBy(() -> backup().take(1, bytes -> checkState(fetched.addAndGet(bytes) < 1_100_000, "killed")))
                .hasMessage("killed");

        restore().cluster(folder.resolve("previous"));
        Backup.Result resumed = backUp(1);
        assertThat(resumed.storedBytes() - resumed.fetchedBytes()).isGreaterThan(800_000);
        restore().cluster(folder.resolve("latest"));
        start("previous", 1);
        assertThat(read("orders")).containsExactly("first");
        start("latest", 1);
        assertThat(read("orders")).containsExactly("first", "second", "third", "last");
    }

    @Test
    @Execution(CONCURRENT)
    void shardsAreRestoredWithTheNewestCatalogAndOneMayReturnToItsCluster() throws IOException {
        start("live", 2);
        assertThat(backup().shards()).containsExactly(2, 1);
        furrow.admin().createTopic("early", 2);
        backUp(1);
        furrow.admin().createTopic("late", 2);
        sendToSecondShard("kept");
        backUp(2);
        sendToSecondShard("lost");
        furrow.admin().createTopic("later", 2);
        backup("ahead").take(2, bytes -> {});

        cluster.stop("broker-2");
        MoreFiles.deleteRecursively(cluster.folder("broker-2"));
        restore().shard(2, "broker-2", cluster.folder("broker-2"));
        cluster.start("broker-2");
        sendToSecondShard("next");
        assertThat(read("late")).containsExactly("kept", "next");
        assertThat(read("later")).isEmpty();
        assertThatIOException()
                .isThrownBy(() -> backup("ahead").take(2, bytes -> {}))
                .withMessageContaining("holds entries that shard-2 does not have");
        assertThatThrownBy(() -> restore().shard(1, "broker-1", folder.resolve("first")))
                .hasMessageContaining("cannot return");

        restore().cluster(folder.resolve("restored"));
        start("restored", 2);
        furrow.admin().createTopic("fresh", 2);
        assertThat(read("late")).containsExactly("kept");
        assertThat(read("fresh")).isEmpty();
    }

    @Test
    @Execution(CONCURRENT)
    void aUsedTargetAndADamagedBackupAreRefused() throws IOException {
        start("live", 1);
        furrow.admin().createTopic("orders", 1);
        send("orders", "precious");
        backUp(1);
        Path target = folder.resolve("restored");

        assertThatIOException()
                .isThrownBy(() -> backup("live").take(1, bytes -> {}))
                .withMessageContaining("no part of a backup");
        assertThatIOException()
                .isThrownBy(() -> restore().cluster(folder.resolve("live")))
                .withMessageContaining("not empty");
        Path damaged = flip(folder.resolve("backup/shard-1"), "precious");
        assertThatIOException()
                .isThrownBy(() -> restore().cluster(target))
                .withMessageContaining(damaged + " is damaged");
        Files.delete(damaged);
        assertThatIOException().isThrownBy(() -> restore().cluster(target)).withMessageContaining("in no file");
        assertThatIOException().isThrownBy(() -> backUp(1)).withMessageContaining("in no file");
        assertThat(target).isEmptyDirectory();
    }

    @Test
    @Execution(CONCURRENT)
    void aReplicatedShardIsBackedUpAcrossAFailoverAndAFollowerCatchesUpOverHoles() throws IOException {
        start(TestCluster.builder(folder.resolve("live")).brokersPerShard(3));
        furrow.admin().createTopic("orders", 1);
        send("orders", "a" + FILLING, "b" + FILLING);
        backUp(1);
        String former = cluster.leader(1);
        cluster.stop(former);
        churn(cluster.folder(cluster.leader(1)).resolve("log"));
        send("orders", "c");
        backUp(1);

        cluster.start(former);
        cluster.awaitReady();
        furrow.admin().transferLeader(former);

        assertThat(cluster.leader(1)).isEqualTo(former);
        assertThat(Base.freedBy(Base.read(cluster.folder(former).resolve("log")))
                        .isEmpty())
                .isFalse();
        assertThat(read("orders")).containsExactly("a", "b", "c");
        assertThat(backUp(1).fetchedBytes()).isLessThan(1000);
        restore().cluster(folder.resolve("restored"));
        start("restored", 1);
        assertThat(read("orders")).containsExactly("a", "b", "c");
    }

    @Test
    @Execution(CONCURRENT)
    void aRestoredShardGrowsIntoThreeAndOutlivesItsFirstBroker() throws IOException {
        start("live", 1);
        furrow.admin().createTopic("orders", 1);
        send("orders", "a", "b" + FILLING);
        ack("billing", "orders", 1);
        furrow.producer().prepare(Message.to("orders").body("undecided")).join();
        churn(cluster.folder("broker-1").resolve("log"));
        backUp(1);
        restore().cluster(folder.resolve("restored"));
        start("restored", 1);

        for (String broker : List.of("broker-2", "broker-3")) {
            cluster.add(broker, 1, "broker-1");
            furrow.admin().addBroker(1, broker, cluster.address(broker).toString());
        }
        cluster.stop("broker-1");

        send("orders", "c");
        furrow.commit(furrow.admin().transactions().findFirst().orElseThrow().handle())
                .join();
        assertThat(read("orders")).containsExactly("a", "b", "c", "undecided");
        assertThat(ack("billing", "orders", 3)).containsExactly("b", "c", "undecided");
    }

    private void sendToSecondShard(String body) {
        furrow.producer()
                .send(Message.to("late").queue(secondShardsQueue()).body(body))
                .join();
    }

    private int secondShardsQueue() {
        return furrow.admin().topic("late").queues().get(0).shard() == 2 ? 0 : 1;
    }

    private Backup.Result backUp(int shard) throws IOException {
        return backup().take(shard, bytes -> {});
    }

    private Backup backup() {
        return backup("backup");
    }

    private Backup backup(String name) {
        return new Backup(furrow.admin(), Credentials.NONE, folder.resolve(name), Duration.ofSeconds(30));
    }

    private Restore restore() {
        return new Restore(folder.resolve("backup"), bytes -> {});
    }
}
