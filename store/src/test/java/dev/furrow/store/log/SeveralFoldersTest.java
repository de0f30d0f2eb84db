package dev.furrow.store.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.furrow.store.ExtraFolders;
import dev.furrow.store.FaultyDisk;
import dev.furrow.store.LogFolder;
import dev.furrow.store.TestFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SeveralFoldersTest extends LogFixture {
    @Test
    void segmentsGoWhereTheMostRoomIsAlsoToAFolderAddedLater() throws IOException {
        FaultyDisk disk = new FaultyDisk(new Random(1));
        Path second = other.resolve("second");
        Path third = other.resolve("third");
        try (CommitLog log = CommitLog.open(folder, with(second).withDisk(disk))) {
            disk.leaveFree(folder, 100L * SEGMENT_BYTES);
            disk.leaveFree(second, 104L * SEGMENT_BYTES);
            append(log, 10 * PER_SEGMENT);
        }
        assertThat(segments(folder)).hasSize(3);
        assertThat(segments(second)).hasSize(7);

        try (CommitLog log = CommitLog.open(folder, with(second, third).withDisk(disk))) {
            disk.leaveFree(second, 0);
            append(log, 2 * PER_SEGMENT);
            assertThat(log.isFull()).isFalse();
            assertThat(entries(log)).hasSize(12 * PER_SEGMENT);
        }
        assertThat(segments(third)).hasSize(2);
        assertThat(ExtraFolders.of(folder)).containsExactly(second, third);
    }

    @Test
    void aFolderThatIsLeftOutOrUnmountedIsMissedAndOneThatMovedIsFound() throws IOException {
        Path extra = other.resolve("extra");
        List<EntryRef> written = write(folder, extra);
        Path moved = Files.move(extra, other.resolve("moved"));
        Files.createDirectory(extra);

        assertRefused(CONFIG, "a part of the log was in " + extra);
        assertRefused(with(extra), "a part of the log was in " + extra);
        assertThat(extra).isEmptyDirectory();
        assertThat(readAll(folder, with(moved))).isEqualTo(written);
    }

    @Test
    void aSwappedOrForeignFolderIsRefusedUntouched() throws IOException {
        Path ours = other.resolve("ours");
        Path theirs = other.resolve("theirs");
        List<EntryRef> written = write(folder, ours);
        write(Files.createDirectory(other.resolve("their-log")), theirs);
        Path home = Files.createDirectory(other.resolve("home"));
        Path diary = Files.writeString(home.resolve("diary.txt"), "dear diary");

        assertRefused(with(theirs), theirs + " belongs to another log");
        assertRefused(with(ours, home), home + " has files but none named");
        assertRefused(with(ours, ours), "given twice");
        assertRefused(with(ours, folder), folder + " has files but none named");
        assertThatIOException().isThrownBy(() -> LogFolder.claim(ours)).withMessageContaining("not a Furrow log");
        assertThat(TestFiles.list(home, "")).containsExactly(diary);
        assertThat(readAll(folder, with(ours))).isEqualTo(written);
    }

    @Test
    void aFolderHasOneUserAtATime() throws IOException {
        Path extra = other.resolve("extra");
        try (CommitLog log = CommitLog.open(folder, with(extra))) {
            append(log, 1);
            Path twin = TestFiles.crashCopy(folder, other.resolve("twin"));
            assertThatIOException().isThrownBy(() -> readAll(twin, with(extra))).withMessageContaining("in use");
        }
    }

    private List<EntryRef> write(Path home, Path extra) throws IOException {
        try (CommitLog log = CommitLog.open(home, with(extra))) {
            return append(log, 6 * PER_SEGMENT);
        }
    }

    private void assertRefused(LogConfig config, String reason) {
        assertThatIOException().isThrownBy(() -> CommitLog.open(folder, config)).withMessageContaining(reason);
    }

    private static LogConfig with(Path... extras) {
        return CONFIG.withExtraFolders(List.of(extras));
    }
}
