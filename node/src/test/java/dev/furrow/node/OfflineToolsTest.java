package dev.furrow.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.furrow.client.Message;
import dev.furrow.node.inspect.Dump;
import dev.furrow.node.inspect.Finding;
import dev.furrow.node.inspect.Salvage;
import dev.furrow.node.inspect.Salvage.Loss;
import dev.furrow.node.inspect.Verification;
import dev.furrow.store.log.StoredLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OfflineToolsTest extends OnFolders {
    private Path broker;
    private Path log;

    @BeforeEach
    void startWithATopic() throws IOException {
        start("live", 1);
        broker = cluster.folder("broker-1");
        log = broker.resolve("log");
        furrow.admin().createTopic("orders", 1);
    }

    @Test
    void eachDamageIsNamedAndTheLogIsCutAtTheFirst() throws IOException {
        send("orders", "kept", "first bad", "between" + FILLING);
        furrow.admin().createTopic("later", 1);
        send("later", Collections.nCopies(6, FILLING).toArray(String[]::new));
        send("orders", "second bad", "last");
        assertThatIOException().isThrownBy(this::verify).withMessageContaining("in use");
        stop();
        assertThat(verify()).isEmpty();
        long position = (long) message(broker, "first bad").get("position");
        List<Path> files = List.of(flip(log, "first bad"), flip(log, "second bad"));
        Map<Path, Integer> before = fingerprint(broker);

        assertThat(verify()).extracting(Finding::file).isEqualTo(files);
        assertThat(verify().get(0).position()).isEqualTo(position);
        Path side;
        try (Salvage salvage = Salvage.plan(broker)) {
            assertThat(salvage.report().cut()).isEqualTo(position);
            assertThat(salvage.report().losses())
                    .containsExactly(new Loss("orders", 0, 1, 4), new Loss("later", 0, 0, 5));
            assertThat(fingerprint(broker)).isEqualTo(before);
            side = salvage.apply();
        }

        assertThat(message(side, "last")).containsEntry("topic", "orders").containsEntry("offset", 4L);
        assertThat(verify()).isEmpty();
        start("live", 1);
        send("orders", "next");
        assertThat(read("orders")).containsExactly("kept", "next");
        assertThat(read("later")).isEmpty();
    }

    @Test
    void aSalvageThatDiesAfterItHasDeletedSegmentsStillKeepsTheirTopics() throws IOException {
        send("orders", "kept", "the bad one");
        send("orders", Collections.nCopies(6, FILLING).toArray(String[]::new));
        furrow.admin().createTopic("later", 1);
        stop();
        flip(log, "the bad one");
        try (Salvage salvage = Salvage.plan(broker)) {
            Path obstacle = Files.createDirectory(
                    StoredLog.segmentFile(log, salvage.report().cut()));
            assertThatIOException().isThrownBy(salvage::apply);
            Files.delete(obstacle);
        }
        assertThat(StoredLog.segmentsIn(log)).hasSize(1);

        salvage();

        start("live", 1);
        assertThat(read("orders")).containsExactly("kept");
        assertThat(read("later")).isEmpty();
    }

    @Test
    void damageBeforeTheBaseCostsOnlyTheStartOfItsQueue() throws IOException {
        furrow.admin().createTopic("other", 1);
        send("orders", "a", "b", "precious", "d" + FILLING, "e" + FILLING);
        send("other", "untouched");
        furrow.producer().prepare(Message.to("other").body("undecided")).join();
        ack("billing", "orders", 1);
        churn(log);
        send("orders", "f");
        stop();
        flip(log, "precious");
        flip(log, "undecided");

        Salvage.Report report = salvage();

        assertThat(report.losses()).containsExactly(new Loss("orders", 0, 0, 2));
        assertThat(report.heldBatches()).isOne();
        assertThat(report.cut()).isEqualTo(report.end());
        start("live", 1);
        assertThat(ack("billing", "orders", 3)).containsExactly("d", "e", "f");
        assertThat(furrow.admin().topic("orders").bytes()).isBetween(400_000L, 400_250L);
        assertThat(read("other")).containsExactly("untouched");
        assertThat(furrow.admin().transactions()).isEmpty();
    }

    @Test
    void aLostLastSegmentIsSalvagedAndALostBaseIsNot() throws IOException {
        send("orders", "a" + FILLING, "b" + FILLING);
        churn(log);
        stop();
        Path base = Files.move(log.resolve("base"), folder.resolve("base"));
        assertThatIOException().isThrownBy(() -> Salvage.plan(broker)).withMessageContaining("restore a backup");
        Files.move(base, log.resolve("base"));
        Files.delete(Collections.max(StoredLog.segmentsIn(log).keySet()));

        assertThat(salvage().losses()).isEmpty();

        start("live", 1);
        send("orders", "c");
        assertThat(read("orders")).containsExactly("a", "b", "c");
    }

    @Test
    void aLostMarkCostsNothingInALogOfSeveralFolders() throws IOException {
        Path extra = folder.resolve("extra");
        TestCluster.Builder spread = TestCluster.builder(folder.resolve("live")).set("log-folders", extra.toString());
        start(spread);
        send("orders", Collections.nCopies(16, FILLING).toArray(String[]::new));
        stop();
        assertThat(StoredLog.segmentsIn(extra)).isNotEmpty();
        Files.write(log.resolve("flushed"), new byte[600]);

        assertThat(verify()).extracting(Finding::file).containsExactly(log.resolve("flushed"));
        assertThat(salvage().losses()).isEmpty();

        start(spread);
        assertThat(read("orders")).hasSize(16);
    }

    private List<Finding> verify() throws IOException {
        return Verification.of(broker, bytes -> {}).damage();
    }

    private Salvage.Report salvage() throws IOException {
        Salvage.Report report;
        try (Salvage salvage = Salvage.plan(broker)) {
            report = salvage.report();
            salvage.apply();
        }
        assertThat(verify()).isEmpty();
        return report;
    }

    private static Map<String, Object> message(Path folder, String body) throws IOException {
        List<Map<String, Object>> lines = new ArrayList<>();
        Dump.print(folder, 0, Long.MAX_VALUE, lines::add);
        return lines.stream()
                .filter(line -> body.equals(line.get("body")))
                .findAny()
                .orElseThrow();
    }
}
