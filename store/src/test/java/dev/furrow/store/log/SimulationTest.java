package dev.furrow.store.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Multiset;
import dev.furrow.store.FaultyDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Dcrashes=10000} runs the long form with a new seed, and {@code -Dseed=N} repeats a run. */
class SimulationTest {
    /** Each planted bug gets the same seed and no more crashes, so the short run shows that nothing else fails it. */
    private static final int SHORT_CRASHES = 1000;

    @TempDir
    Path folder;

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void theLogKeepsItsPromisesOnAFaultyDisk() throws IOException {
        int crashes = Integer.getInteger("crashes", SHORT_CRASHES);
        long seed = Long.getLong("seed", crashes == SHORT_CRASHES ? 1 : new Random().nextInt(1 << 30));
        System.out.println("Simulating " + crashes + " crashes with -Dseed=" + seed);
        Multiset<String> events = Simulation.run(folder, seed, crashes, FaultyDisk::new, Workload::new);
        events.forEachEntry((event, count) -> System.out.printf("%9d %s%n", count, event));
        assertThat(events.elementSet())
                .contains("crashes by power cut", "crashes by kill", "crashes in recovery", "torn writes", "bit flips")
                .contains("failed fsyncs", "full volumes", "read-only volumes", "lost changes of names")
                .contains("truncations", "gaps", "bases", "recycled segments");
    }

    @Test
    void catchesAConfirmationBeforeTheFsync() {
        assertCaught(
                FaultyDisk::new,
                (log, config, model, random) -> new Workload(log, config, model, random) {
                    @Override
                    void flush() throws IOException {
                        model.flushed(log.end());
                        super.flush();
                    }
                },
                Invariant.CONFIRMED_SURVIVES);
    }

    @Test
    void catchesMappedPagesThatAreNeverForced() {
        assertCaught(
                random -> new FaultyDisk(random) {
                    @Override
                    public synchronized void force(Path file, MappedByteBuffer mapping, int start, int length) {}
                },
                Workload::new,
                Invariant.CONFIRMED_SURVIVES);
    }

    @Test
    void catchesASkippedTruncation() {
        assertCaught(
                FaultyDisk::new,
                (log, config, model, random) -> new Workload(log, config, model, random) {
                    @Override
                    void truncateAfter(EntryRef keep) {}
                },
                Invariant.NO_PHANTOM,
                Invariant.CONFIRMED_SURVIVES);
    }

    @Test
    void catchesATruncationThatLeavesItsEntriesOnTheDisk() {
        assertCaught(
                random -> new FaultyDisk(random) {
                    @Override
                    public synchronized void write(Path file, FileChannel channel, ByteBuffer bytes, long at)
                            throws IOException {
                        int length = bytes.remaining();
                        if (length <= Entry.HEADER_BYTES || !bytes.equals(ByteBuffer.allocate(length))) {
                            super.write(file, channel, bytes, at);
                        }
                    }
                },
                Workload::new,
                Invariant.NO_PHANTOM);
    }

    @Test
    void catchesASkippedDirectorySync() {
        assertCaught(
                random -> new FaultyDisk(random) {
                    @Override
                    public synchronized void syncFolder(Path path) {}
                },
                Workload::new,
                Invariant.CONFIRMED_SURVIVES);
    }

    @Test
    void catchesAnFsyncThatIsTriedAgain() {
        assertCaught(
                random -> new FaultyDisk(random) {
                    @Override
                    public synchronized void force(Path file, MappedByteBuffer mapping, int start, int length)
                            throws IOException {
                        try {
                            super.force(file, mapping, start, length);
                        } catch (IOException once) {
                            super.force(file, mapping, start, length);
                        }
                    }
                },
                Workload::new,
                Invariant.FAILED_FSYNC_STAYS);
    }

    @Test
    void catchesARecoveryThatTrustsTheCacheAfterAFailedFsync() {
        assertCaught(
                random -> new FaultyDisk(random) {
                    @Override
                    public synchronized void write(Path file, FileChannel channel, ByteBuffer bytes, long at)
                            throws IOException {
                        ByteBuffer cached = ByteBuffer.allocate(bytes.remaining());
                        channel.read(cached, at);
                        if (cached.capacity() <= Entry.HEADER_BYTES || !bytes.equals(cached.flip())) {
                            super.write(file, channel, bytes, at);
                        }
                    }
                },
                Workload::new,
                Invariant.CONFIRMED_SURVIVES);
    }

    private void assertCaught(Function<Random, FaultyDisk> disks, Simulation.Workloads workloads, Invariant... by) {
        assertThatThrownBy(() -> Simulation.run(folder, 1, SHORT_CRASHES, disks, workloads))
                .message()
                .containsAnyOf(Arrays.stream(by).map(Invariant::name).toArray(String[]::new));
    }
}
