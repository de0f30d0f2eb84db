package dev.furrow.store.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.furrow.store.DamageException;
import dev.furrow.store.FaultyDisk;
import dev.furrow.store.FaultyDisk.Fault;
import dev.furrow.store.LogFolder;
import dev.furrow.store.TestFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailingDiskTest extends LogFixture {
    private static final int RESERVE_BYTES = 4 * SEGMENT_BYTES;

    private final FaultyDisk disk = new FaultyDisk(new Random(1));
    private final LogConfig config = CONFIG.withDisk(disk);

    @ParameterizedTest
    @ValueSource(strings = {"format", "flushed", "base", "folders", "owner"})
    void aTruncatedZeroedOrGarbledFileStopsTheStartAndIsNamed(String name) throws IOException {
        LogConfig twoFolders = CONFIG.withExtraFolders(List.of(other));
        List<EntryRef> kept;
        try (LogFolder claim = LogFolder.claim(folder);
                CommitLog log = CommitLog.open(claim.path(), twoFolders)) {
            free(log, 0, append(log, 50).get(20).position());
            kept = entries(log);
        }
        Path file = (name.equals("owner") ? other : folder).resolve(name);
        byte[] good = Files.readAllBytes(file);
        byte[] garbled = new byte[good.length];
        random.nextBytes(garbled);
        for (byte[] bad : List.of(new byte[0], Arrays.copyOf(good, 11), new byte[good.length], garbled)) {
            Files.write(file, bad);
            assertThatExceptionOfType(DamageException.class)
                    .isThrownBy(() -> {
                        LogFolder.claim(folder).close();
                        readAll(folder, twoFolders);
                    })
                    .withMessageContaining(name + " is damaged");
        }
        Files.write(file, good);
        assertThat(readAll(folder, twoFolders)).isEqualTo(kept);
    }

    @Test
    void eitherSlotOfTheMarkIsEnough() throws IOException {
        for (int slot = 0; slot < 2; slot++) {
            try (CommitLog log = CommitLog.open(folder, CONFIG)) {
                append(log, 3);
            }
            TestFiles.flipByte(folder.resolve("flushed"), slot * 512L);
        }
        assertThat(readAll(folder, CONFIG)).hasSize(6);
    }

    @Test
    void aFailedFlushIsNeverClearedAndWhatARestartKeepsIsReallyOnDisk() throws IOException {
        for (int round = 0; round < 20; round++) {
            try (CommitLog log = CommitLog.open(folder, config)) {
                long flushed = log.flushed();
                append(log, 3);
                disk.strike(Fault.FAILED_FSYNC);
                assertThatIOException().isThrownBy(log::flush);
                assertThatIOException().isThrownBy(log::flush).withMessageContaining("an earlier flush failed");
                assertThatIOException().isThrownBy(() -> append(log, 1));
                assertThat(log.flushed()).isEqualTo(flushed);
            }
            disk.restart();
            List<EntryRef> recovered = readAll(folder, config);
            disk.strike(Fault.POWER_CUT);
            disk.restart();
            assertThat(readAll(folder, config)).isEqualTo(recovered);
        }
    }

    @Test
    void onAVolumeThatAnotherProcessFillsTheLogLivesOnItsReserve() throws IOException {
        try (CommitLog log = CommitLog.open(folder, config)) {
            append(log, PER_SEGMENT);
            assertThat(folder.resolve("reserve")).hasSize(RESERVE_BYTES);
            disk.strike(Fault.FULL);
            log.tidy();
            assertThat(log.isFull()).isTrue();
            assertThat(disk.usableBytes(folder)).as("left to state/").isEqualTo(RESERVE_BYTES / 4);

            append(log, 3 * PER_SEGMENT);
            free(log, 0, log.last().length());
            assertThatIOException().isThrownBy(() -> append(log, 1)).withMessageContaining("reserve is used up");
            assertThat(log.flush()).isEqualTo(log.end());
            assertThat(entries(log)).hasSize(4 * PER_SEGMENT - 1);
        }
        try (CommitLog log = CommitLog.open(folder, config)) {
            assertThat(log.isFull()).isTrue();
            disk.makeRoom();
            log.tidy();
            assertThat(log.isFull()).isFalse();
            assertThat(folder.resolve("reserve")).hasSize(RESERVE_BYTES);
            append(log, 1);
        }
    }

    @Test
    void aLogThatFillsItsVolumeSaysSoEarlyAndRecoversByFreeing() throws IOException {
        try (CommitLog log = CommitLog.open(folder, config)) {
            disk.leaveFree(folder, 10L * RESERVE_BYTES);
            while (!log.isFull()) {
                append(log, 1);
            }
            append(log, 3 * PER_SEGMENT);
            assertThat(folder.resolve("reserve")).hasSize(RESERVE_BYTES);
            assertThat(disk.usableBytes(folder)).isBetween(2L * RESERVE_BYTES, 3L * RESERVE_BYTES);

            free(log, 0, log.last().position());
            assertThat(log.isFull()).isFalse();
        }
    }

    @Test
    void aLogIsFullAtItsLargestSize() throws IOException {
        try (CommitLog log = CommitLog.open(folder, CONFIG.withMaxBytes(3L * SEGMENT_BYTES))) {
            append(log, 3 * PER_SEGMENT);
            assertThat(log.isFull()).isFalse();
            append(log, 1);
            assertThat(log.isFull()).isTrue();

            free(log, 0, log.last().position());
            assertThat(log.isFull()).isFalse();
            assertThat(TestFiles.list(folder, ".spare")).hasSize(2);
        }
    }

    @Test
    void aReadOnlyVolumeConfirmsNothingAndStaysReadable() throws IOException {
        try (CommitLog log = CommitLog.open(folder, config)) {
            List<EntryRef> written = append(log, 2 * PER_SEGMENT);
            disk.strike(Fault.READ_ONLY);
            assertThatIOException().isThrownBy(() -> append(log, 1)).withMessageContaining("Read-only");
            assertThatIOException().isThrownBy(log::flush).withMessageContaining("Read-only");
            assertThat(log.flushed()).isZero();
            assertThat(entries(log)).isEqualTo(written);
        }
    }
}
