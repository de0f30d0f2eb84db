package dev.furrow.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A disk that keeps only what POSIX promises. Real files are its page cache, and nothing is really flushed. Until it is
 * synced, each sector, each file's length and each change of a name reaches the disk or not, on its own. Each folder is
 * a volume. Files that were not made through it count as durable.
 */
public class FaultyDisk extends Disk {
    private static final long VOLUME_BYTES = 1L << 30;
    private static final double[] SURVIVAL_CHANCES = {0, 0.5, 0.9, 1};

    /** What can strike in a call. */
    public enum Fault {
        /** This call and all later ones fail, and what was not synced may be lost. */
        POWER_CUT,
        /** This call and all later ones fail, but the page cache stays. */
        KILL,
        /** The next sync loses sectors and says so, once. */
        FAILED_FSYNC,
        /** Another process takes all free space. */
        FULL,
        /** Every change fails until the restart. */
        READ_ONLY
    }

    /** Gives {@code file} a name, or takes it away. */
    private record NameChange(
            Path folder, ShadowFile file, @Nullable Path name) {}

    /** What has happened so far, by name. */
    public final Multiset<String> events = TreeMultiset.create();

    private final Random random;
    private final Map<Path, ShadowFile> files = new TreeMap<>();
    private final Map<Path, ShadowFile> durableNames = new TreeMap<>();
    private final List<NameChange> unsyncedNames = new ArrayList<>();
    private final Map<Path, Long> usedBytes = new HashMap<>();
    private final Map<Path, Long> volumeBytes = new HashMap<>();

    private @Nullable Fault planned;
    private int callsLeft;
    private @Nullable String refusal;
    private boolean powerIsCut;
    private boolean nextSyncFails;
    private boolean syncHasFailed;

    public FaultyDisk(Random random) {
        this.random = random;
    }

    /** Lets {@code calls} more calls pass before {@code fault} strikes. */
    public synchronized void plan(Fault fault, int calls) {
        planned = fault;
        callsLeft = calls;
    }

    public synchronized void strike(Fault fault) throws IOException {
        planned = null;
        switch (fault) {
            case POWER_CUT -> cutPower();
            case KILL -> refusal = "the process is dead";
            case FAILED_FSYNC -> nextSyncFails = true;
            case FULL -> {
                events.add("full volumes");
                usedBytes.keySet().forEach(folder -> leaveFree(folder, 0));
            }
            case READ_ONLY -> {
                events.add("read-only volumes");
                refusal = "Read-only file system";
            }
        }
    }

    /** Has another process take all of a folder's volume but {@code bytes}. */
    public synchronized void leaveFree(Path folder, long bytes) {
        volumeBytes.put(folder, usedBytes.getOrDefault(folder, 0L) + bytes);
    }

    /** Has the other process give its space back. */
    public synchronized void makeRoom() {
        volumeBytes.clear();
    }

    /** Whether a call may have failed for a reason, since the restart. */
    public synchronized boolean isTroubled() {
        return refusal != null || syncHasFailed || !volumeBytes.isEmpty();
    }

    public synchronized boolean syncHasFailed() {
        return syncHasFailed;
    }

    public synchronized boolean powerIsCut() {
        return powerIsCut;
    }

    /** Makes the files what the next process finds, and the disk well again but for its space. None may be open. */
    public synchronized void restart() throws IOException {
        if (powerIsCut) {
            for (Path file : files.keySet()) {
                if (!durableNames.containsKey(file)) {
                    Files.delete(file);
                }
            }
            files.clear();
            files.putAll(durableNames);
            usedBytes.replaceAll((folder, bytes) -> 0L);
            for (Map.Entry<Path, ShadowFile> file : files.entrySet()) {
                byte[] bytes = file.getValue().reboot();
                TestFiles.overwrite(file.getKey(), bytes);
                use(file.getKey(), bytes.length);
            }
        } else if (syncHasFailed && random.nextInt(4) == 0) {
            for (Map.Entry<Path, ShadowFile> file : files.entrySet()) {
                file.getValue().evict(file.getKey());
            }
        }
        planned = null;
        refusal = null;
        powerIsCut = false;
        nextSyncFails = false;
        syncHasFailed = false;
    }

    /** Reports a store into a mapping, which dirties its sectors even if it leaves them as they were. */
    public synchronized void touch(Path file, long at, int length) {
        shadow(file).touch(at, length);
    }

    public synchronized void flipBit(Path file, int at, int bit) throws IOException {
        shadow(file).flipBit(file, at, bit);
    }

    @Override
    public synchronized FileChannel open(Path file) throws IOException {
        enter(file);
        create(file);
        return super.open(file);
    }

    @Override
    public synchronized void resize(Path file, long bytes) throws IOException {
        enter(file);
        create(file);
        try (RandomAccessFile real = new RandomAccessFile(file.toFile(), "rw")) {
            long granted = Math.min(bytes, real.length() + usableBytes(folderOf(file)));
            use(file, granted - real.length());
            real.setLength(granted);
            if (granted < bytes) {
                events.add("refusals for lack of space");
                throw new IOException(file + ": No space left on device");
            }
        }
    }

    @Override
    public synchronized void write(Path file, FileChannel channel, ByteBuffer bytes, long at) throws IOException {
        enter(file);
        touch(file, at, bytes.remaining());
        use(file, Math.max(0, at + bytes.remaining() - channel.size()));
        int head = ShadowFile.SECTOR_BYTES - (int) (at % ShadowFile.SECTOR_BYTES);
        if (head < bytes.remaining()) {
            // A fault may come in the middle.
            super.write(file, channel, bytes.slice(bytes.position(), head), at);
            enter(file);
            touch(file, at, bytes.remaining());
        }
        super.write(file, channel, bytes, at);
    }

    @Override
    public synchronized void sync(Path file, FileChannel channel) throws IOException {
        syncRange(file, 0, Integer.MAX_VALUE);
    }

    @Override
    public synchronized void force(Path file, MappedByteBuffer mapping, int start, int length) throws IOException {
        syncRange(file, start, start + length);
    }

    private void syncRange(Path file, int from, int to) throws IOException {
        enter(file);
        shadow(file).sync(file, from, to, nextSyncFails ? someSurvive() : () -> true);
        failIfPlanned(file);
    }

    @Override
    public synchronized void move(Path from, Path to) throws IOException {
        enter(from);
        forget(to);
        super.move(from, to);
        ShadowFile file = shadow(from);
        files.remove(from);
        files.put(to, file);
        unsyncedNames.add(new NameChange(folderOf(to), file, to));
        if (from.toString().endsWith(".spare")) {
            events.add("recycled segments");
        }
    }

    @Override
    public synchronized void delete(Path file) throws IOException {
        enter(file);
        ShadowFile gone = forget(file);
        if (gone != null) {
            unsyncedNames.add(new NameChange(folderOf(file), gone, null));
        }
        super.delete(file);
    }

    @Override
    public synchronized void syncFolder(Path folder) throws IOException {
        enter(folder);
        failIfPlanned(folder);
        unsyncedNames.stream().filter(it -> it.folder().equals(folder)).forEach(this::persist);
        unsyncedNames.removeIf(it -> it.folder().equals(folder));
    }

    @Override
    public synchronized long usableBytes(Path folder) {
        return Math.max(0, volumeBytes.getOrDefault(folder, VOLUME_BYTES) - usedBytes.getOrDefault(folder, 0L));
    }

    /** Starts each call: the planned fault may strike, and the kernel may write something back unasked. */
    private void enter(Path file) throws IOException {
        if (planned != null && callsLeft-- == 0) {
            strike(planned);
        }
        if (refusal != null) {
            throw new IOException(file + ": " + refusal);
        }
        if (!files.isEmpty() && random.nextInt(8) == 0) {
            Path any = List.copyOf(files.keySet()).get(random.nextInt(files.size()));
            shadow(any).writeSome(any, someSurvive());
        }
    }

    private void failIfPlanned(Path file) throws IOException {
        if (nextSyncFails) {
            nextSyncFails = false;
            syncHasFailed = true;
            events.add("failed fsyncs");
            throw new IOException(file + ": Input/output error");
        }
    }

    private void cutPower() throws IOException {
        refusal = "the power is cut";
        if (powerIsCut) {
            return;
        }
        powerIsCut = true;
        for (Map.Entry<Path, ShadowFile> file : files.entrySet()) {
            if (file.getValue().writeSome(file.getKey(), someSurvive())) {
                events.add("torn writes");
            }
        }
        BooleanSupplier survives = someSurvive();
        for (NameChange change : unsyncedNames) {
            if (survives.getAsBoolean()) {
                persist(change);
            } else {
                events.add("lost changes of names");
            }
        }
        unsyncedNames.clear();
    }

    private BooleanSupplier someSurvive() {
        double chance = SURVIVAL_CHANCES[random.nextInt(SURVIVAL_CHANCES.length)];
        return () -> random.nextDouble() < chance;
    }

    private void persist(NameChange change) {
        durableNames.values().remove(change.file());
        if (change.name() != null) {
            durableNames.put(change.name(), change.file());
        }
    }

    private void create(Path file) {
        if (!files.containsKey(file)) {
            files.put(file, new ShadowFile());
            unsyncedNames.add(new NameChange(folderOf(file), shadow(file), file));
        }
    }

    /** Takes a file from the cache. Its name may yet come back, with whatever had reached the disk. */
    private @Nullable ShadowFile forget(Path file) throws IOException {
        ShadowFile gone = files.remove(file);
        if (gone != null) {
            gone.writeSome(file, someSurvive());
            use(file, -Files.size(file));
        }
        return gone;
    }

    private void use(Path file, long bytes) {
        usedBytes.merge(folderOf(file), bytes, Long::sum);
    }

    private ShadowFile shadow(Path file) {
        return requireNonNull(files.get(file), file::toString);
    }

    private static Path folderOf(Path file) {
        return file.resolveSibling("");
    }
}
