package dev.furrow.broker;

import static dev.furrow.broker.TestClient.batch;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import com.google.common.collect.Range;
import com.google.common.io.MoreFiles;
import com.google.protobuf.ByteString;
import dev.furrow.api.Catalog;
import dev.furrow.batch.BatchMessage;
import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.LogConfig;
import dev.furrow.store.log.StoredLog;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.Ordering;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Opens a data folder that was written once and committed. If this fails, stored data has changed its meaning. */
class StoredDataTest extends OneBrokerTest {
    static final Path FIXTURE = Path.of("src/test/resources/format-1.zip");
    static final String FILLING = "x".repeat(200_000);
    /** More than the folder's clock had moved when it was written. */
    static final Duration WRITING = Duration.ofMinutes(20);

    private LogConfig config = super.logConfig();

    @Override
    LogConfig logConfig() {
        return config;
    }

    @ParameterizedTest
    @CsvSource({"true,1", "false,1", "false,3"})
    void everythingInTheFolderIsAsItWasWritten(boolean withState, int segmentMebibytes) throws IOException {
        unpack();
        if (!withState) {
            MoreFiles.deleteRecursively(folder.resolve("state"));
        }
        assertHasAHoleAndCarriedData();
        config = new LogConfig(FlushMode.SYNC, AppendMode.MMAP, segmentMebibytes << 20);
        long writtenMillis = clock.millis();
        clock.advance(WRITING);
        start();

        Catalog catalog = new Catalog();
        catalog.apply(client.admin.getCatalog(CatalogStamp.getDefaultInstance()));
        assertThat(catalog.topics())
                .extracting(Topic::getName)
                .containsExactly("audit.dlq", "billing.dlq", "bulk", "busy", "orders");
        assertThat(catalog.group("audit").getOrdering()).isEqualTo(Ordering.ORDERING_KEY);
        assertThat(client.readAll(catalog.topic("bulk").getId())).containsExactly(FILLING, FILLING);
        assertThat(client.offsets(catalog.topic("busy").getId()).getStart()).isEqualTo(20);

        List<Received> orders = client.read(topic, 0);
        assertThat(orders).extracting(Received::body).containsExactly("acked", "retried", "dead", "once", "tail");
        BatchMessage first = orders.get(0).message();
        assertThat(List.of(first.key(), first.tag(), first.headers())).containsExactly("clé", "t", Map.of("h", "v"));
        assertThat(orders.get(0).slice().getTimeMillis()).isEqualTo(writtenMillis);
        assertThat(client.admin
                        .find(client.findRequest(topic).setKey("clé").build())
                        .getFoundCount())
                .isOne();
        assertThat(client.readAll(catalog.topic("billing.dlq").getId())).containsExactly("dead");
        assertThat(client.send(once(topic)).getOffsetsList()).containsExactly(3L);
        assertThat(client.produce(client.request(7, 1, batch(topic, 0, "tail"))).getOffsetsList())
                .containsExactly(4L);
        assertThat(client.progress(catalog.group("audit").getId()).getFloor()).isOne();

        client.resolve(Iterables.getOnlyElement(client.undecided()), true);
        pass(Duration.ofDays(2));
        client.awaitBodies(topic, "acked", "retried", "dead", "once", "tail", "undecided", "timer");
        assertThat(client.receive(group, topic, 99))
                .extracting(it -> it.body() + " " + it.attempt())
                .containsExactlyInAnyOrder("retried 2", "once 1", "tail 1", "undecided 1", "timer 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"folder", "entry", "base"})
    void anUnknownVersionIsRefusedAndNothingIsTouched(String part) throws IOException {
        unpack();
        Path log = folder.resolve("log");
        switch (part) {
            case "folder" -> SealedFile.write(log.resolve("format"), "furrow log 2".getBytes(UTF_8));
            case "base" -> {
                ByteBuffer base = ByteBuffer.wrap(SealedFile.read(log.resolve("base")));
                SealedFile.write(log.resolve("base"), base.putInt(0, 2).array());
            }
            default -> appendEntryOfVersion2(log);
        }
        Map<Path, ByteString> before = contents(folder);

        assertThatThrownBy(this::start).hasMessageContaining("2").hasMessageContaining("use the version of Furrow");

        assertThat(contents(folder).equals(before)).as("untouched").isTrue();
    }

    static QueueBatch.Builder once(int topic) {
        return batch(topic, 0, "once").toBuilder().setIdempotencyKey("k");
    }

    /** Puts the fixture in place of the running broker. Its first topic and group have the same ids. */
    private void unpack() throws IOException {
        stop();
        MoreFiles.deleteDirectoryContents(folder);
        try (FileSystem zip = FileSystems.newFileSystem(FIXTURE);
                Stream<Path> files = Files.walk(zip.getPath("/"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                copy(file, folder.resolve(file.toString().substring(1)));
            }
        }
    }

    static void copy(Path from, Path to) throws IOException {
        Files.createDirectories(to.getParent());
        Files.copy(from, to);
    }

    static Map<Path, ByteString> contents(Path folder) throws IOException {
        Map<Path, ByteString> contents = new TreeMap<>();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                contents.put(file, ByteString.copyFrom(Files.readAllBytes(file)));
            }
        }
        return contents;
    }

    /** The first segment, where the thin data was written, is gone. So what is read of that was carried. */
    private void assertHasAHoleAndCarriedData() throws IOException {
        Path log = folder.resolve("log");
        assertThat(Base.read(log).freed().asRanges()).hasSize(2);
        assertThat(StoredLog.segmentFile(log, 0)).doesNotExist();
    }

    /** As a later version would leave it: intact, and after the mark, where it must not pass for a torn tail. */
    private static void appendEntryOfVersion2(Path log) throws IOException {
        EntryRef last = EntryRef.getFrom(ByteBuffer.wrap(Files.readAllBytes(log.resolve("flushed"))));
        ByteBuffer entry = ByteBuffer.allocate(Entry.HEADER_BYTES);
        new EntryDraft(1, 0).writeTo(entry, last);
        CRC32C crc = new CRC32C();
        crc.update(entry.putInt(8, 2).array(), 4, Entry.HEADER_BYTES - 4);
        Map<Path, Range<Long>> segments = StoredLog.segmentsIn(log);
        Path segment = Collections.max(segments.keySet());
        try (FileChannel channel = FileChannel.open(segment, StandardOpenOption.WRITE)) {
            channel.write(
                    entry.putInt(0, (int) crc.getValue()),
                    last.end() - segments.get(segment).lowerEndpoint());
        }
    }
}
