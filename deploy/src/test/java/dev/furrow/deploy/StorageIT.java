package dev.furrow.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableList;
import com.google.common.primitives.Bytes;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.Reader;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Backup, restore and the log's tools, by commands. */
class StorageIT extends OneBroker {
    @Test
    void aBackupIsRestoredDamagedAndSalvaged() throws Exception {
        for (String body : List.of("héllo \"you\"\n\033[2J", "precious", "last")) {
            sdk.producer().send(Message.to(topic).key("clé").body(body)).join();
        }
        assertThat(furrow("backup copy --json").succeeds().json().get("shard").asText())
                .isEqualTo("shard-1");

        assertThat(furrow("restore copy --data restored").succeeds().stdout()).contains("Restored shard-1");
        assertThat(furrow("log dump restored").succeeds().stdout())
                .contains("topic=" + topic, "key=\"clé\" body=\"héllo \\\"you\\\"\\n\\u001b[2J\"");

        Path segment = shell.path("restored/broker-1/log/00000000000000000000.log");
        try (RandomAccessFile file = new RandomAccessFile(segment.toFile(), "rw")) {
            byte[] start = new byte[4096];
            file.readFully(start);
            file.seek(Bytes.indexOf(start, "precious".getBytes(UTF_8)));
            file.write('P');
        }
        JsonNode damage = furrow("log verify restored --json")
                .fails(1, "1 damaged place")
                .json()
                .at("/damage/0");
        assertThat(damage.get("file").asText()).endsWith(segment.getFileName().toString());
        assertThat(furrow("log dump restored --json --from " + damage.get("position"))
                        .exits(1)
                        .jsonLines())
                .filteredOn(line -> line.has("body"))
                .extracting(line -> line.get("body").asText())
                .containsExactly("last");
        assertThat(furrow("log salvage restored").fails(1, "--force").stdout()).contains("2 messages", topic);
        furrow("log salvage restored --force").succeeds();

        shell.furrow("start --data restored --port " + shell.port(30)).prints("Furrow is ready");
        try (Furrow restored = Furrow.connect(shell.address(30));
                Reader reader = restored.reader(topic).open()) {
            assertThat(ImmutableList.copyOf(reader)).hasSize(1);
        }
    }
}
