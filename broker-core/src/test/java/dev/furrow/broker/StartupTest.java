package dev.furrow.broker;

import static dev.furrow.broker.TestClient.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Role;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

class StartupTest extends OneBrokerTest {
    @Test
    void aFolderInUseOrATakenPortIsRefusedAndHarmsNobody(@TempDir Path other) throws IOException {
        int port = broker.address().port();

        assertThatIOException()
                .isThrownBy(() -> start("broker-1", folder, 0, clock))
                .withMessageContaining("in use");
        assertThatIOException()
                .isThrownBy(() -> start("broker-2", other, port, clock))
                .withMessageContaining("cannot listen on 127.0.0.1:" + port);

        start("broker-2", other, 0, clock).close();
        assertThat(client.send(topic, "a")).isZero();
    }

    @Test
    void anotherBrokersFolderIsRefused() {
        stop();

        assertThatIOException()
                .isThrownBy(() -> start("broker-2", folder, 0, clock))
                .withMessageContaining("belongs to broker-1");
    }

    @Test
    void aCacheThatTurnsOutDamagedIsRebuiltWithoutARestart() throws IOException, RocksDBException {
        client.send(topic, "a");
        stop();
        try (RocksDB cache = RocksDB.open(folder.resolve("state/rocksdb").toString())) {
            cache.deleteRange(new byte[] {1}, new byte[] {2}); // The index's pages.
        }
        start();

        assertThatException().isThrownBy(() -> client.readAll(topic));

        TestShard.patiently().ignoreExceptions().until(() -> client.readAll(topic), List.of("a")::equals);
        assertThat(broker.fault()).isNotDone();
    }

    @Test
    void aDamagedBatchIsNeverServed() throws IOException {
        client.send(topic, "precious");
        client.send(topic, "later");
        restart();
        Path segment = folder.resolve("log/00000000000000000000.log");
        try (RandomAccessFile file = new RandomAccessFile(segment.toFile(), "rw")) {
            file.seek(Files.readString(segment, StandardCharsets.ISO_8859_1).indexOf("precious"));
            file.write('P');
        }

        assertFails(ErrorCode.NOT_LEADER, () -> client.readAll(topic));

        assertThat(broker.fault().join()).contains(segment.getFileName().toString(), "position");
        assertThat(broker.status().getRoute().getRole()).isEqualTo(Role.ROLE_DOWN);
        assertFails(ErrorCode.STORAGE_FAILED, () -> client.send(topic, "more"));
    }
}
