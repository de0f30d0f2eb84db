package dev.furrow.broker;

import static dev.furrow.broker.StoredDataTest.FILLING;
import static dev.furrow.broker.StoredDataTest.FIXTURE;
import static dev.furrow.broker.StoredDataTest.WRITING;
import static dev.furrow.broker.TestClient.batch;
import static dev.furrow.broker.TestMessage.message;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_FAIL;
import static dev.furrow.v1.Verdict.VERDICT_REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.furrow.store.log.StoredLog;
import dev.furrow.v1.Ordering;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Writes the folder that {@link StoredDataTest} opens. It runs only when it is named, as docs/formats.md shows. */
class FixtureWriter extends OneBrokerTest {
    @Test
    void writeFixture() throws IOException {
        long startMillis = clock.millis();
        int busy = client.createTopic("busy", Duration.ZERO, 0);
        int bulk = client.createTopic("bulk", 1);
        int audit = client.createGroup("audit", Ordering.ORDERING_KEY, 3).getId();
        TestMessage acked = message("acked").withKey("clé").withTag("t").withHeader("h", "v");
        client.send(TestMessage.batchOf(topic, 0, List.of(acked, message("retried"), message("dead"))));
        List<Received> got = client.receive(group, topic, 3);
        client.settle(
                group,
                got.get(0).as(VERDICT_ACK),
                got.get(1).as(VERDICT_FAIL),
                got.get(2).as(VERDICT_REJECT));
        client.send(StoredDataTest.once(topic));
        client.sendHeld(batch(topic, 0, "timer").toBuilder()
                .setDelayMillis(Duration.ofDays(1).toMillis()));
        client.sendHeld(batch(topic, 0, "undecided").toBuilder().setTransaction(true));
        for (int i = 0; i < 22; i++) {
            client.send(i == 7 || i == 8 ? bulk : busy, FILLING);
        }
        await().pollInterval(Duration.ofMillis(100)).until(() -> {
            clock.advance(Duration.ofSeconds(5));
            return StoredLog.segmentsIn(folder.resolve("log")).size() == 2;
        });
        client.produce(client.request(7, 1, batch(topic, 0, "tail")));
        client.settle(audit, client.receive(audit, topic, 1).get(0).as(VERDICT_ACK));
        stop();
        assertThat(clock.millis() - startMillis).isLessThan(WRITING.toMillis());

        Files.deleteIfExists(FIXTURE);
        try (FileSystem zip = FileSystems.newFileSystem(FIXTURE, Map.of("create", true))) {
            for (Path file : StoredDataTest.contents(folder).keySet()) {
                if (!file.getFileName().toString().matches("reserve|.*\\.spare|LOG.*")) {
                    StoredDataTest.copy(
                            file,
                            zip.getPath("/").resolve(folder.relativize(file).toString()));
                }
            }
        }
    }
}
