package dev.furrow.broker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.google.common.io.MoreFiles;
import dev.furrow.broker.copy.Refs;
import dev.furrow.broker.v1.RaftPoint;
import dev.furrow.store.Disk;
import dev.furrow.store.FlushMode;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.EntryRef;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.ProduceRequest;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.Role;
import dev.furrow.v1.Verdict;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Replicas that have lost or damaged something, in a shard of three. */
class RepairTest {
    private static final String FIRST_SEGMENT = "00000000000000000000.log";

    @TempDir
    Path folder;

    private TestShard shard;

    @AfterEach
    void stop() {
        shard.close();
    }

    @ParameterizedTest
    @SideBySide
    @CsvSource({
        FIRST_SEGMENT + ",true",
        "raft/snapshot,true",
        "flushed,false",
        "base,false",
        "identity,false",
        "raft/vote,false"
    })
    void aReplicaWithALostOrGarbledFileRejoinsUnderANewId(String name, boolean lost) throws IOException {
        start(FlushMode.SYNC);
        try (ShardLoad load = new ShardLoad(shard)) {
            int victim = shard.leader();
            long before = shard.diskId(victim);
            shard.stop(victim);
            Path file = shard.logFolder(victim).resolve(name);
            Files.deleteIfExists(file);
            if (!lost) {
                Files.write(file, new byte[1024]);
            }
            shard.start(victim);
            awaitNewDisk(victim, before);
            shard.makeLeader(victim);
            load.assertNothingLost();
        }
        shard.awaitLevel();
        TestShard.patiently().until(() -> Stream.of(0, 1, 2).noneMatch(i -> Files.exists(aside(i))));
        shard.assertSameLogs();
    }

    @Test
    @SideBySide
    void ratisFilesWithoutChecksumsAreMadeAnew() throws IOException {
        start(FlushMode.SYNC);
        int victim = shard.leader();
        long id = shard.diskId(victim);
        shard.stop(victim);
        Path current = shard.raftSegments(victim).get(0).getParent();
        Files.writeString(current.resolve("raft-meta"), "term=x");
        flip(current.resolve("raft-meta.conf"), 20);
        shard.start(victim);
        shard.awaitLevel();
        assertThat(shard.diskId(victim)).isEqualTo(id);
    }

    @Test
    @SideBySide
    void aLostRaftSegmentIsNoTornTailAndNothingIsGivenUpWithoutAMajority() throws IOException {
        start(FlushMode.SYNC);
        int leader = shard.leader();
        int victim = (leader + 1) % 3;
        int lagging = (leader + 2) % 3;
        int topic = shard.client(leader).createTopic("orders", 1);
        shard.awaitLevel();
        shard.stop(victim);
        Path snapshot = shard.logFolder(victim).resolve("raft/snapshot");
        byte[] early = Files.readAllBytes(snapshot);
        List<Path> segments = shard.raftSegments(victim);
        byte[] shorter = Files.readAllBytes(segments.get(0));
        shard.start(victim);
        shard.awaitLevel();
        shard.stop(lagging);
        shard.client(leader).send(topic, "on two disks");
        shard.stop(victim, leader);
        EntryRef end = shard.lastEntry(victim);
        long id = shard.diskId(victim);
        // As after a kill, the snapshot is older than the entry.
        Files.write(snapshot, early);
        for (Path segment : shard.raftSegments(victim)) {
            Files.delete(segment);
        }
        Files.write(segments.get(0), shorter);

        shard.start(victim, lagging);
        assertThat(shard.status(victim).getFault()).contains("Raft's log has lost", "raft");
        assertNobodyLeads();
        shard.stopFaulty(victim);
        assertThat(shard.lastEntry(victim)).isEqualTo(end);

        shard.start(victim, leader);
        awaitNewDisk(victim, id);
        assertThat(shard.client(shard.leader()).readAll(topic)).containsExactly("on two disks");
    }

    @Test
    @SideBySide
    void aLeaderThatReadsDamageServesNoneAndIsRepaired() throws IOException {
        start(FlushMode.SYNC);
        int victim = (shard.leader() + 1) % 3;
        long id = shard.diskId(victim);
        try (ShardLoad load = new ShardLoad(shard)) {
            load.awaitMore(20);
            shard.stop(victim);
            Path segment = shard.logFolder(victim).resolve(FIRST_SEGMENT);
            flip(segment, Files.readString(segment, ISO_8859_1).indexOf("message 1."));
            shard.start(victim);
            shard.awaitVoting();
            shard.makeLeader(victim);

            assertThatExceptionOfType(StatusRuntimeException.class)
                    .isThrownBy(() -> shard.client(victim).readAll(load.topic));
            awaitNewDisk(victim, id);
            shard.makeLeader(victim);
            load.assertNothingLost();
        }
    }

    @Test
    @SideBySide
    void aDamagedBrokerPutsOffItsRepairWhileTheShardNeedsItsVote() throws IOException {
        start(FlushMode.SYNC);
        shard.makeLeader(0);
        int topic = shard.client(0).createTopic("orders", 1);
        shard.client(0).send(topic, "precious");
        shard.client(0).send(topic, "later");
        shard.awaitLevel();
        long id = shard.diskId(0);
        shard.stop(0, 2);
        Path segment = shard.logFolder(0).resolve(FIRST_SEGMENT);
        flip(segment, Files.readString(segment, ISO_8859_1).indexOf("precious"));
        shard.start(0);
        shard.awaitVoting();
        shard.makeLeader(0);

        assertThatExceptionOfType(StatusRuntimeException.class)
                .isThrownBy(() -> shard.client(0).readAll(topic));

        TestShard.patiently()
                .ignoreExceptions()
                .until(() -> shard.client(1).readAll(topic).size() == 2);
        assertThat(shard.diskId(0)).isEqualTo(id);
        shard.start(2);
        awaitNewDisk(0, id);
    }

    @Test
    @SideBySide
    void aLeaderLearnsOfDamageThatAFollowerRefuses() throws IOException {
        start(FlushMode.SYNC);
        shard.makeLeader(0);
        long id = shard.diskId(0);
        int topic = shard.client(0).createTopic("orders", 1);
        shard.stop(2);
        shard.client(0).send(topic, "precious");
        Path segment = shard.logFolder(0).resolve(FIRST_SEGMENT);
        flip(segment, Files.readString(segment, ISO_8859_1).indexOf("precious"));

        shard.start(2);

        awaitNewDisk(0, id);
        assertThat(shard.client(shard.leader()).readAll(topic)).containsExactly("precious");
    }

    @Test
    @SideBySide
    void aRaftSegmentThatWasCutButNotRenamedGetsItsName() throws IOException {
        start(FlushMode.SYNC);
        long id = shard.diskId(0);
        shard.stop(0);
        Path open = shard.raftSegments(0).stream()
                .filter(file -> file.toString().contains("log_inprogress_"))
                .findAny()
                .orElseThrow();
        Path misnamed = open.resolveSibling(open.getFileName().toString().replace("inprogress_", "") + "-1000");
        Files.move(open, misnamed);

        shard.start(0);

        shard.awaitLevel();
        assertThat(misnamed).doesNotExist();
        assertThat(shard.diskId(0)).isEqualTo(id);
    }

    @Test
    @SideBySide
    void aWipedReplicaWaitsWhileAnotherIsDownAndTheShardNeverShrinks() throws IOException {
        start(FlushMode.SYNC);
        try (ShardLoad load = new ShardLoad(shard)) {
            int leader = shard.leader();
            int wiped = (leader + 1) % 3;
            int dead = (leader + 2) % 3;
            shard.stop(wiped);
            load.awaitMore(5);
            MoreFiles.deleteRecursively(shard.logFolder(wiped));
            shard.stop(dead);
            shard.start(wiped);
            TestShard.patiently().during(Duration.ofSeconds(1)).until(() -> role(wiped) == Role.ROLE_RECOVERING);
            shard.start(dead);
            shard.awaitVoting();
            shard.stop(shard.leader());
            load.awaitMore(5);
            load.assertNothingLost();
        }
    }

    @Test
    @SideBySide
    void afterAPowerCutAnAsyncReplicaTakesANewIdAndAWholeShardGoesOnFromTheLongestLog() throws IOException {
        start(FlushMode.ASYNC);
        int longest = shard.leader();
        int other = (longest + 1) % 3;
        int shortest = (longest + 2) % 3;
        int topic = shard.client(longest).createTopic("orders", 1);
        long id = shard.diskId(other);
        shard.stop(other);
        markPowerCut(other);
        shard.start(other);
        awaitNewDisk(other, id);

        shard.awaitLevel();
        shard.stop(other, shortest);
        Path saved = folder.resolve("saved");
        copy(shard.logFolder(other), saved);
        shard.start(other);
        shard.client(shard.leader()).send(topic, "survives on one disk");
        shard.awaitLevel();
        shard.stop(other, longest);
        MoreFiles.deleteRecursively(shard.logFolder(other));
        copy(saved, shard.logFolder(other));
        markPowerCut(0, 1, 2);

        shard.start(other, shortest);
        assertNobodyLeads();
        shard.start(longest);
        shard.awaitLevel();
        assertThat(shard.client(shard.leader()).readAll(topic)).containsExactly("survives on one disk");
    }

    @Test
    @SideBySide
    void aReplicaThatHasWhatTheShardLostInAPowerCutStartsAfresh() throws IOException {
        start(FlushMode.ASYNC);
        int topic = shard.client(shard.leader()).createTopic("orders", 1);
        shard.awaitLevel();
        shard.stop(0, 1, 2);
        for (int i : List.of(0, 1)) {
            copy(shard.logFolder(i), folder.resolve("saved-" + i));
        }
        shard.startAll();
        shard.client(shard.leader()).send(topic, "lost");
        shard.awaitLevel();
        shard.stop(0, 1, 2);
        for (int i : List.of(0, 1)) {
            byte[] vote = Files.readAllBytes(shard.logFolder(i).resolve("raft/vote"));
            MoreFiles.deleteRecursively(shard.logFolder(i));
            copy(folder.resolve("saved-" + i), shard.logFolder(i));
            Files.write(shard.logFolder(i).resolve("raft/vote"), vote);
        }
        long id = shard.diskId(2);

        shard.start(0, 1);
        shard.client(shard.leader()).send(topic, "kept");
        shard.start(2);
        awaitNewDisk(2, id);
        shard.awaitLevel();
        shard.assertSameLogs();
    }

    @Test
    @SideBySide
    void withAsyncFlushesNoBaseIsSavedAheadOfRaftsSnapshot() throws IOException {
        CompletableFuture<Long> lead = new CompletableFuture<>();
        Disk disk = new Disk() {
            @Override
            public void move(Path from, Path to) throws IOException {
                super.move(from, to);
                if (to.endsWith("base")) {
                    RaftPoint snapshot = RaftPoint.parseFrom(SealedFile.read(to.resolveSibling("raft/snapshot")));
                    lead.complete(Base.decode(ByteBuffer.wrap(SealedFile.read(to)))
                                    .entry()
                                    .end()
                            - Refs.decode(snapshot.getEntry()).end());
                }
            }
        };
        shard = new TestShard(folder, 3, FlushMode.ASYNC).withDisk(0, disk).startAll();
        shard.makeLeader(0);
        int busy = shard.client(0).createTopic("busy", Duration.ZERO, 0);

        for (int i = 0; i < 6; i++) {
            shard.client(0).send(busy, "x".repeat(900_000));
        }

        TestShard.patiently().until(lead::isDone);
        assertThat(lead.join()).isNotPositive();
    }

    @Test
    @SideBySide
    void aFollowerWithoutRoomHarmsNobodyAndReturnsWhenItHasSome() throws IOException {
        FillingDisk disk = new FillingDisk();
        shard = new TestShard(folder, 3, FlushMode.SYNC).withDisk(0, disk).startAll();
        shard.makeLeader(1);
        long id = shard.diskId(0);
        TestClient client = shard.client(1);
        int topic = client.createTopic("orders", 1);
        disk.full = true;
        for (int i = 0; i < 8; i++) {
            client.send(topic, "x".repeat(900_000));
        }
        TestShard.patiently().until(() -> shard.status(0).getFault().contains("no space"));
        client.send(topic, "meanwhile");

        disk.full = false;
        shard.awaitLevel();
        assertThat(shard.diskId(0)).isEqualTo(id);
        shard.assertSameLogs();
    }

    @Test
    @SideBySide
    void sendsAreRefusedOnceAMajorityNeedsAFullFollower() throws IOException {
        FillingDisk disk = new FillingDisk();
        shard = new TestShard(folder, 3, FlushMode.SYNC).withDisk(0, disk).startAll();
        shard.makeLeader(1);
        TestClient client = shard.client(1);
        int topic = client.createTopic("orders", 1);
        disk.full = true;
        shard.stop(2);
        TestShard.patiently()
                .untilAsserted(() -> TestClient.assertFails(ErrorCode.DISK_FULL, () -> client.send(topic, "a")));
        shard.start(2);
        TestShard.patiently().ignoreExceptions().until(() -> client.send(topic, "b") >= 0);
    }

    @Test
    @SideBySide
    void aBrokerMovesToOtherPortsThatOnlyItsOwnSettingsName() throws IOException {
        start(FlushMode.SYNC);
        try (ShardLoad load = new ShardLoad(shard)) {
            long id = shard.diskId(0);
            shard.stop(0);
            shard.move(0);
            shard.start(0);
            shard.awaitVoting();
            shard.stop(1);
            load.awaitMore(5);
            shard.start(1);
            shard.awaitVoting();
            shard.stop(2);
            load.awaitMore(5);
            load.assertNothingLost();
            assertThat(shard.diskId(0)).isEqualTo(id);
        }
    }

    @Test
    @SideBySide
    void aFollowerWhoseEntriesAreFreedFetchesTheRestAndLeadsWithAllState() throws IOException {
        start(FlushMode.SYNC);
        shard.makeLeader(0);
        long id = shard.diskId(2);
        TestClient client = shard.client(0);
        int topic = client.createTopic("orders", 1);
        int busy = client.createTopic("busy", Duration.ZERO, 0);
        int group = client.createGroup("billing");
        shard.stop(2);
        ProduceRequest request = client.request(7, 1, TestClient.batch(topic, 0, "acked", "waiting"));
        ProduceResponse stored = client.produce(request);
        client.settle(group, client.receive(group, topic, 1).get(0).as(Verdict.VERDICT_ACK));
        // Raft still has these few entries, but not their data.
        for (int i = 0; i < 12; i++) {
            client.send(busy, "x".repeat(900_000));
        }
        TestShard.patiently().until(() -> {
            assertThat(role(1)).as("the follower that keeps up").isEqualTo(Role.ROLE_FOLLOWER);
            return shard.logFolder(0).toFile().list((parent, file) -> file.endsWith(".log")).length < 6;
        });

        try (ShardLoad load = new ShardLoad(shard)) {
            shard.start(2);
            shard.awaitVoting();
            shard.makeLeader(2);
            load.assertNothingLost();
        }
        shard.stop(0, 1, 2);
        shard.startAll();
        shard.makeLeader(2);
        assertThat(shard.diskId(2)).isEqualTo(id);
        assertThat(shard.client(2).produce(request)).isEqualTo(stored);
        assertThat(TestClient.bodies(shard.client(2).pull(group, topic, 9))).containsExactly("waiting");
    }

    /** A volume that another process fills. Files can still shrink, and the log's reserve gives its blocks back. */
    private static final class FillingDisk extends Disk {
        volatile boolean full;

        @Override
        public long usableBytes(Path folder) {
            return full ? 0 : super.usableBytes(folder);
        }

        @Override
        public void resize(Path file, long bytes) throws IOException {
            if (full && bytes > Math.max(4096, file.toFile().length())) {
                throw new IOException("No space left on device");
            }
            super.resize(file, bytes);
        }
    }

    private void start(FlushMode flush) throws IOException {
        shard = new TestShard(folder, 3, flush).startAll();
    }

    private void awaitNewDisk(int broker, long oldId) {
        TestShard.patiently().ignoreExceptions().until(() -> shard.diskId(broker) != oldId);
        shard.awaitVoting();
    }

    /** For longer than the brokers take to elect one when they can. */
    private void assertNobodyLeads() {
        TestShard.patiently()
                .during(Duration.ofSeconds(1))
                .until(() -> !shard.roles().contains(Role.ROLE_LEADER));
    }

    private Role role(int broker) {
        return shard.status(broker).getRoute().getRole();
    }

    private Path aside(int broker) {
        return shard.logFolder(broker).resolve("damaged");
    }

    private void markPowerCut(int... brokers) throws IOException {
        for (int broker : brokers) {
            SealedFile.write(shard.logFolder(broker).resolve("raft/boot"), "an earlier boot".getBytes(UTF_8));
        }
    }

    private static void flip(Path file, long position) throws IOException {
        try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
            bytes.seek(position);
            int old = bytes.read();
            bytes.seek(position);
            bytes.write(old ^ 1);
        }
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> paths = Files.walk(from)) {
            for (Path path : paths.toList()) {
                Files.copy(path, to.resolve(from.relativize(path)));
            }
        }
    }
}
