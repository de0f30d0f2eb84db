package dev.furrow.store.log;

import static dev.furrow.store.log.Invariant.CONFIRMED_SURVIVES;
import static dev.furrow.store.log.Invariant.DAMAGE_IS_NAMED;
import static dev.furrow.store.log.Invariant.FAILED_FSYNC_STAYS;
import static dev.furrow.store.log.Invariant.NO_FALSE_ALARM;
import static dev.furrow.store.log.Invariant.RESERVE_HOLDS;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.furrow.store.AppendMode;
import dev.furrow.store.DamageException;
import dev.furrow.store.FaultyDisk;
import dev.furrow.store.FaultyDisk.Fault;
import dev.furrow.store.FlushMode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Function;

/**
 * Runs a log on a {@link FaultyDisk}, crashes it, opens it again and checks each {@link Invariant}, over and over. One
 * thread and one seed decide everything.
 */
final class Simulation {
    /** A log is replaced after so many crashes, so that first starts are tried too. */
    private static final int CRASHES_PER_LOG = 40;

    private static final int STEPS_MAX = 80;
    private static final int EXTRA_FOLDERS_MAX = 2;

    /** Where a test can plant a bug in the use of the log. */
    interface Workloads {
        Workload create(CommitLog log, LogConfig config, LogModel model, Random random);
    }

    private interface Action {
        void run() throws IOException;
    }

    private final Path folder;
    private final Random random;
    private final FaultyDisk disk;
    private final Workloads workloads;
    private final LogModel model = new LogModel();
    private final List<Path> extraFolders = new ArrayList<>();
    private int segmentBytes = 4096;
    private int crashes;

    private Simulation(Path folder, Random random, FaultyDisk disk, Workloads workloads) {
        this.folder = folder;
        this.random = random;
        this.disk = disk;
        this.workloads = workloads;
    }

    /** Returns how often each thing happened. Each log has the next seed, so a failing one can be run alone. */
    static Multiset<String> run(
            Path root, long seed, int crashes, Function<Random, FaultyDisk> disks, Workloads workloads)
            throws IOException {
        Multiset<String> events = TreeMultiset.create();
        for (long logSeed = seed; events.count("crashes") < crashes; logSeed++) {
            // Neighbouring seeds would start with much the same numbers.
            Random random = new Random(new SplittableRandom(logSeed).nextLong());
            Path folder = Files.createDirectories(root.resolve("broker/log"));
            Simulation simulation = new Simulation(folder, random, disks.apply(random), workloads);
            try {
                simulation.crashRepeatedly();
            } catch (AssertionError | IOException | RuntimeException e) {
                throw new AssertionError("seed " + logSeed + ", after " + simulation.crashes + " crashes: " + e, e);
            }
            events.addAll(simulation.disk.events);
            MoreFiles.deleteRecursively(root.resolve("broker"), RecursiveDeleteOption.ALLOW_INSECURE);
        }
        return events;
    }

    private void crashRepeatedly() throws IOException {
        while (crashes < CRASHES_PER_LOG) {
            LogConfig config = nextConfig();
            if (random.nextInt(5) == 0) {
                crashInRecovery(config);
            } else {
                serve(config);
            }
        }
        recover(nextConfig()).close();
    }

    private LogConfig nextConfig() {
        if (random.nextInt(10) == 0) {
            segmentBytes = 2048 + random.nextInt(6000);
        }
        if (extraFolders.size() < EXTRA_FOLDERS_MAX && random.nextInt(25) == 0) {
            // Its mark needs a block.
            disk.makeRoom();
            extraFolders.add(folder.resolveSibling("extra-" + extraFolders.size()));
        }
        return new LogConfig(any(FlushMode.values()), any(AppendMode.values()), segmentBytes)
                .withExtraFolders(extraFolders)
                .withDisk(disk);
    }

    private void crashInRecovery(LogConfig config) throws IOException {
        disk.plan(any(Fault.POWER_CUT, Fault.POWER_CUT, Fault.KILL, Fault.FAILED_FSYNC), random.nextInt(16));
        List<CommitLog> opened = new ArrayList<>();
        untilFault(() -> opened.add(CommitLog.open(folder, config)));
        if (opened.isEmpty()) {
            disk.events.add("crashes in recovery");
        }
        crash(opened);
    }

    private CommitLog recover(LogConfig config) throws IOException {
        try {
            CommitLog log = CommitLog.open(folder, config);
            model.recovered(log);
            return log;
        } catch (DamageException e) {
            throw CONFIRMED_SURVIVES.violation(e);
        }
    }

    private void serve(LogConfig config) throws IOException {
        CommitLog log = recover(config);
        disk.makeRoom();
        log.tidy();
        RESERVE_HOLDS.check(!log.isFull(), "the log is full, though there is room");
        Workload work = workloads.create(log, config, model, random);
        int die = random.nextInt(10);
        if (die == 0) {
            steps(work);
            flipBit(work, config);
            return;
        }
        if (die == 1) {
            steps(work);
            fillVolumes(work);
        }
        disk.plan(random.nextInt(4) == 0 ? Fault.FAILED_FSYNC : any(Fault.values()), random.nextInt(100));
        untilFault(() -> steps(work));
        if (disk.syncHasFailed()) {
            FAILED_FSYNC_STAYS.check(fails(log::flush), "a later flush succeeded");
            FAILED_FSYNC_STAYS.check(fails(() -> log.append(new EntryDraft(1, 0))), "a later append succeeded");
        }
        work.unpinFrom(0);
        crash(List.of(log));
    }

    private void steps(Workload work) throws IOException {
        for (int left = random.nextInt(STEPS_MAX); left > 0; left--) {
            work.step();
        }
    }

    private void fillVolumes(Workload work) throws IOException {
        disk.strike(Fault.FULL);
        try {
            work.log.tidy();
            for (long end = work.log.end() + segmentBytes; work.log.end() < end; ) {
                work.append(300);
            }
            RESERVE_HOLDS.check(work.log.isFull(), "the log is not full");
            work.saveBase();
        } catch (IOException e) {
            throw RESERVE_HOLDS.violation(e);
        }
    }

    private void flipBit(Workload work, LogConfig config) throws IOException {
        work.flush();
        // Only from here on does the disk know that these entries were flushed.
        work.log.tidy();
        List<EntryRef> confirmed = model.entries(0, model.confirmedEnd());
        work.unpinFrom(0);
        if (confirmed.isEmpty()) {
            crash(List.of(work.log));
            return;
        }
        EntryRef entry = random.nextBoolean() ? confirmed.get(confirmed.size() - 1) : work.any(confirmed);
        Path file;
        int at;
        try (Segment segment = work.log.pin(entry.position())) {
            file = segment.file();
            at = segment.index(entry.position())
                    + random.nextInt(random.nextBoolean() ? Entry.HEADER_BYTES : entry.length());
        }
        work.append(random.nextInt(1000));
        crash(List.of(work.log));
        int bit = random.nextInt(Byte.SIZE);
        disk.flipBit(file, at, bit);
        disk.events.add("bit flips");
        try (CommitLog log = CommitLog.open(folder, config)) {
            model.read(log, DAMAGE_IS_NAMED);
            throw DAMAGE_IS_NAMED.violation("a flip in " + entry + " passed; the log ends at " + log.end());
        } catch (DamageException e) {
            String message = String.valueOf(e.getMessage());
            DAMAGE_IS_NAMED.check(
                    message.contains(file.toString()) && message.contains("position " + entry.position() + " "),
                    "a flip in %s of %s gave: %s",
                    entry,
                    file,
                    message);
        }
        // The next recovery shows that nothing was cut.
        disk.flipBit(file, at, bit);
    }

    private void untilFault(Action action) {
        try {
            action.run();
        } catch (DamageException e) {
            throw CONFIRMED_SURVIVES.violation(e);
        } catch (IOException e) {
            if (!disk.isTroubled()) {
                throw NO_FALSE_ALARM.violation(e);
            }
        }
    }

    private void crash(List<CommitLog> open) throws IOException {
        // A failed fsync does its harm through the cache, which a kill leaves and a power cut does not.
        disk.strike(random.nextInt(10) < (disk.syncHasFailed() ? 2 : 6) ? Fault.POWER_CUT : Fault.KILL);
        for (CommitLog log : open) {
            // The disk refuses all that this tries, so it only gives back the mappings and the locks.
            untilFault(log::close);
        }
        if (disk.powerIsCut() || disk.syncHasFailed()) {
            model.cacheLost();
        }
        disk.events.add(disk.powerIsCut() ? "crashes by power cut" : "crashes by kill");
        disk.events.add("crashes");
        crashes++;
        disk.restart();
    }

    private static boolean fails(Action action) {
        try {
            action.run();
            return false;
        } catch (IOException expected) {
            return true;
        }
    }

    @SafeVarargs
    private <T> T any(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
