package dev.furrow.store.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import dev.furrow.store.DamageException;
import dev.furrow.store.FaultyDisk;
import dev.furrow.store.TestFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class FreeingTest extends LogFixture {
    @Test
    void freesWholeSegmentsUpToALimitAndKeepsTheirNeighbours() throws IOException {
        List<EntryRef> written;
        try (CommitLog log = CommitLog.open(folder, CONFIG)) {
            written = append(log, 5 * PER_SEGMENT);
            List<Range<Long>> sealed = log.sealedSegments();
            Range<Long> freed =
                    Range.closedOpen(written.get(10).position(), written.get(50).position());
            log.saveBase(new Base(written.get(60), ImmutableRangeSet.of(freed), new byte[] {7}));
            assertThat(segments(folder)).hasSize(5);

            log.freeSegments(sealed.get(2).upperEndpoint() - 1);
            assertThat(log.sealedSegments()).containsExactly(sealed.get(0), sealed.get(2), sealed.get(3));
            assertThat(log.usedBytes())
                    .isEqualTo(3L * SEGMENT_BYTES + log.end() - written.get(60).position());
            assertThat(log.holds(written.get(14))).isTrue();
            assertThatExceptionOfType(FreedException.class)
                    .isThrownBy(() -> log.pin(written.get(15).position()));
        }
        try (CommitLog log = CommitLog.open(folder, CONFIG)) {
            assertThat(segments(folder)).hasSize(3);
            assertThat(log.freed().span().upperEndpoint())
                    .isEqualTo(written.get(50).position());
            assertThat(log.readBase()).extracting(Base::state).isEqualTo(new byte[] {7});
            try (Segment segment = log.pin(log.baseEntry().end())) {
                assertThat(Entry.ref(log.entryAfter(log.baseEntry(), segment))).isEqualTo(written.get(61));
            }
            written.subList(10, 50).clear();
            assertThat(entries(log)).isEqualTo(written);
        }
    }

    @Test
    void aMissingSegmentThatIsNotFreedIsDamage() throws IOException {
        try (CommitLog log = CommitLog.open(folder, CONFIG)) {
            List<EntryRef> written = append(log, 7 * PER_SEGMENT);
            free(log, written.get(15).position(), written.get(30).position());
            free(log, written.get(50).position(), written.get(80).position());
        }
        assertEachSegmentIsMissed(folder, 5);
    }

    @Test
    void fourFreedSegmentsAreReusedAndTheirOldEntriesNeverReturn() throws IOException {
        try (CommitLog log = CommitLog.open(folder, CONFIG)) {
            append(log, 8 * PER_SEGMENT);
            Object latestFreed = inode(segments(folder).get(6));
            free(log, 0, log.last().position());
            assertThat(TestFiles.list(folder, ".spare")).hasSize(4);

            append(log, 1);
            assertThat(inode(segments(folder).get(1))).isEqualTo(latestFreed);
            assertThat(readAll(TestFiles.crashCopy(folder, other), CONFIG)).hasSize(2);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFreedSegmentStaysUntilItsLastReaderHasLetGo() throws IOException {
        try (CommitLog log = CommitLog.open(folder, CONFIG)) {
            append(log, PER_SEGMENT + 1);
        }
        try (CommitLog log = CommitLog.open(folder, CONFIG)) {
            EntryRef first = entries(log).get(0);
            Segment quick = log.pin(0);
            Segment slow = log.pin(0);
            free(log, 0, log.last().position());
            quick.close();
            log.tidy();
            append(log, 40 * PER_SEGMENT);
            assertThat(Entry.isIntact(slow.from(0), first)).isTrue();
            assertThat(Entry.isIntact(ByteBuffer.wrap(Files.readAllBytes(slow.file())), first))
                    .isTrue();
            assertThat(mappings()).contains(slow.file().toString());

            slow.close();
            log.tidy();
            assertThat(slow.file()).doesNotExist();
            assertThat(mappings()).doesNotContain(slow.file().toString());
            free(log, 0, log.last().position());
        }
        assertThat(mappings()).doesNotContain(folder.toString());
    }

    @Test
    void aReaderThatRacesTheFreeingGetsItsOwnBytesOrACleanError() throws Exception {
        AtomicReference<List<EntryRef>> aboutToGo = new AtomicReference<>(List.of());
        AtomicInteger served = new AtomicInteger();
        AtomicInteger refused = new AtomicInteger();
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Throwable> fault = new CompletableFuture<>();
        // It does not fail here. It only spares the test a thousand fsyncs.
        LogConfig config = CONFIG.withDisk(new FaultyDisk(new Random(1)));
        try (CommitLog log = CommitLog.open(folder, config);
                Flusher flusher = new Flusher(log, position -> {}, fault::complete)) {
            flusher.start();
            FutureTask<Boolean> reader = new FutureTask<>(() -> {
                while (!done.get()) {
                    for (EntryRef entry : aboutToGo.get()) {
                        try (Segment segment = log.pin(entry.position())) {
                            assertThat(Entry.isIntact(segment.from(entry.position()), entry))
                                    .isTrue();
                            served.incrementAndGet();
                        } catch (FreedException late) {
                            refused.incrementAndGet();
                        }
                    }
                }
                return true;
            });
            new Thread(reader).start();
            try {
                while (!reader.isDone() && (served.get() < 1000 || refused.get() < 1000 || log.end() < 10 << 20)) {
                    aboutToGo.set(append(log, 3 * PER_SEGMENT));
                    flusher.request();
                    free(log, 0, log.last().position());
                }
            } finally {
                done.set(true);
                assertThat(reader.get()).isTrue();
            }
            log.tidy();
            assertThat(segments(folder)).hasSize(1);
        }
        assertThat(fault).isNotDone();
    }

    @Test
    void aCopyWithGapsCountsOnlyOnceItsBaseIsSaved() throws IOException {
        Path copy = Files.createDirectory(other.resolve("copy"));
        try (CommitLog source = CommitLog.open(folder, CONFIG)) {
            List<EntryRef> written = append(source, 40);
            free(source, written.get(2).position(), written.get(3).position());
            free(source, written.get(4).position(), written.get(30).position());
            try (CommitLog log = CommitLog.open(copy, CONFIG)) {
                for (EntryRef entry : entries(source)) {
                    log.appendAfterGap(ByteBuffer.wrap(copy(source, entry)));
                }
                log.flush();
                assertThat(log.usedBytes()).isEqualTo(13L * log.last().length());
                assertThat(readAll(TestFiles.crashCopy(copy, other.resolve("crashed")), CONFIG))
                        .isEqualTo(written.subList(0, 2));
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> log.saveBase(new Base(log.last(), ImmutableRangeSet.of(), new byte[0])));
                log.saveBase(new Base(log.last(), source.freed(), new byte[0]));
            }
            assertThat(readAll(copy, CONFIG)).isEqualTo(entries(source));
        }
        assertEachSegmentIsMissed(copy, 3);
    }

    private void assertEachSegmentIsMissed(Path log, int count) throws IOException {
        assertThat(segments(log)).hasSize(count);
        for (Path segment : segments(log)) {
            Path aside = Files.move(segment, other.resolve("aside"));
            assertThatExceptionOfType(DamageException.class)
                    .isThrownBy(() -> CommitLog.open(log, CONFIG))
                    .withMessageContaining("is in no file");
            Files.move(aside, segment);
        }
        assertThat(readAll(log, CONFIG)).isNotEmpty();
    }

    private static Object inode(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    }

    private static String mappings() throws IOException {
        return Files.readString(Path.of("/proc/self/maps"));
    }
}
