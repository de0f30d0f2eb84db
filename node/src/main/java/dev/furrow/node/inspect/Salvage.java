package dev.furrow.node.inspect;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.furrow.store.Disk;
import dev.furrow.store.ExtraFolders;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.StoredLog;
import dev.furrow.store.log.StoredLog.Damage;
import dev.furrow.store.queue.BaseState;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes a lone broker's damaged log start again. Until {@link #apply} it changes nothing.
 *
 * <pre>
 * the damage                            what is given up
 * the mark, or a base that is not used  nothing
 * entries before the base's             of each queue that needs one of them, the messages up to its last lost one
 * the base's entry, or one after it     the log from there on, but for the definitions of topics and groups
 * any other file                        it cannot be salvaged
 * </pre>
 */
public final class Salvage implements Closeable {
    /** Consecutive messages that are given up. */
    public record Loss(String topic, int queue, long firstOffset, long lastOffset) {
        public long count() {
            return lastOffset - firstOffset + 1;
        }
    }

    /**
     * What a salvage gives up.
     *
     * @param cut the position from which the log is given up, which is {@code end} if nothing is cut
     * @param unreadableBytes of what is cut. The last messages of a queue may have been there, and are not in the losses
     * @param progressRecords the records of acks, leases and seeks that are cut
     */
    public record Report(
            List<Finding> damage,
            long cut,
            long end,
            long unreadableBytes,
            List<Loss> losses,
            long heldBatches,
            long progressRecords) {}

    private static final DateTimeFormatter SIDE_NAME = DateTimeFormatter.ofPattern(
                    "'salvaged-'uuuuMMdd-HHmmss.SSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private final OfflineLog log;
    private final Closer locks;
    private final Path staged;
    private final @Nullable Base base;
    private final BaseState state;
    private final Records records;
    private final Ledger ledger;
    private final long baseEnd;
    private final List<Damage> damage = new ArrayList<>();

    /** The last entry that stays. */
    private EntryRef last = EntryRef.NONE;

    private boolean cutting;
    private long end;
    private long term;
    private long timeMillis;

    private Salvage(Path folder, Closer locks) throws IOException {
        this.locks = locks;
        log = locks.register(OfflineLog.claim(folder));
        if (log.isBackup || log.isReplica()) {
            throw new IOException(log.folder
                    + (log.isBackup
                            ? " is a backup, which cannot be salvaged: back up into a new folder"
                            : " is of a replicated shard: start the broker, and the others repair it."
                                    + " If they cannot, see 'furrow log detach'"));
        }
        // A disk that is not mounted must not pass for lost segments.
        ExtraFolders.claim(Disk.LOCAL, log.folder, ExtraFolders.of(log.folder), locks);
        staged = log.folder.resolve("repairs");
        base = log.stored.base();
        baseEnd = base == null ? 0 : base.entry().end();
        state = new BaseState(base);
        timeMillis = state.timeMillis();
        records = new Records(base);
        ledger = new Ledger(state);
        log.stored.scan(0, new Survey());
        checkPossible();
    }

    /** Reads the whole log, and holds it until this is closed. */
    public static Salvage plan(Path folder) throws IOException {
        Closer locks = Closer.create();
        try {
            return new Salvage(folder, locks);
        } catch (IOException | RuntimeException e) {
            locks.close();
            throw e;
        }
    }

    private void checkPossible() throws IOException {
        List<Finding> fatal = Verification.checkSmallFiles(log);
        Path baseFile = StoredLog.baseFile(log.folder);
        if (base == null && (ledger.hasFreed() || Files.exists(baseFile)) && cutting && !isResumed()) {
            fatal.add(new Finding(baseFile, null, "nothing else stands in for what has been freed"));
        }
        for (Damage found : damage) {
            boolean mendable = found.to() == 0
                    ? Set.of(baseFile, StoredLog.markFile(log.folder)).contains(found.file())
                    : found.from() < found.to() || found.from() >= baseEnd;
            if (!mendable) {
                fatal.add(Finding.of(found));
            }
        }
        if (!fatal.isEmpty()) {
            throw new IOException(fatal.get(0) + ". That cannot be salvaged: restore a backup");
        }
    }

    public Report report() {
        long cut = Math.max(baseEnd, last.end());
        return new Report(
                damage.stream().map(Finding::of).toList(),
                cut,
                Math.max(cut, end),
                damage.stream()
                        .mapToLong(it -> Math.max(0, it.to() - Math.max(cut, it.from())))
                        .sum(),
                ledger.losses(id -> requireNonNullElse(records.topic(id), "#" + id)),
                ledger.lostHolds(),
                ledger.progressAfterCut());
    }

    /**
     * Gives up what {@link #report} says, and returns the folder that keeps it. The repairs are durable before anything
     * is deleted, and the base changes last, so a salvage that dies leaves its work for the next one to find.
     */
    public Path apply() throws IOException {
        EntryRef kept = kept();
        List<Path> cutOff = log.stored.segmentsFrom(kept.end());
        Path side = setAside(cutOff);
        if (!isResumed()) {
            stage();
        }
        ByteBuffer repairs = ByteBuffer.wrap(Files.readAllBytes(staged));
        EntryRef first = Entry.ref(repairs);
        Path cache = log.folder.resolveSibling("state");
        if (log.folder.endsWith("log") && Files.exists(cache)) {
            for (Path entry : MoreFiles.listFiles(cache)) {
                MoreFiles.deleteRecursively(entry, RecursiveDeleteOption.ALLOW_INSECURE);
            }
            SealedFile.syncFolder(cache);
        }
        for (Path segment : cutOff) {
            Files.delete(segment);
            SealedFile.syncFolder(segment.resolveSibling(""));
        }
        // The old mark could name a position within the repairs, which would then count as damage.
        StoredLog.mark(log.folder, Entry.ref(repairs.slice(first.length(), repairs.limit() - first.length())));
        Files.move(staged, StoredLog.segmentFile(log.folder, kept.end()), ATOMIC_MOVE);
        SealedFile.syncFolder(log.folder);
        replaceBase(first);
        return side;
    }

    private EntryRef kept() {
        return base != null && last.end() < baseEnd ? base.entry() : last;
    }

    /** Whether a salvage died at this same cut. Its repairs have definitions that may be in no segment any more. */
    private boolean isResumed() throws IOException {
        return Files.exists(staged) && Entry.follows(ByteBuffer.wrap(Files.readAllBytes(staged)), kept());
    }

    /** Writes the segment that will follow the cut: an empty entry, for a base that has lost its own, and the repairs. */
    private void stage() throws IOException {
        EntryDraft empty = new EntryDraft(term, timeMillis);
        EntryDraft repairs = new EntryDraft(term, timeMillis);
        ledger.repairs().forEach(record -> repairs.addControl(record.toByteArray()));
        ByteBuffer segment = ByteBuffer.allocate(empty.length() + repairs.length());
        EntryRef first = empty.writeTo(segment, kept());
        repairs.writeTo(segment.position(empty.length()), first);
        Path draft = Files.write(SealedFile.temporary(staged), segment.array());
        sync(draft);
        Files.move(draft, staged, ATOMIC_MOVE);
        SealedFile.syncFolder(log.folder);
    }

    private void replaceBase(EntryRef spare) throws IOException {
        Path file = StoredLog.baseFile(log.folder);
        if (base == null) {
            Files.deleteIfExists(file);
            SealedFile.syncFolder(log.folder);
            return;
        }
        RangeSet<Long> freed = TreeRangeSet.create(base.freed());
        damage.stream()
                .filter(it -> it.from() < baseEnd)
                .forEach(it -> freed.add(Range.closedOpen(it.from(), Math.min(baseEnd, it.to()))));
        EntryRef entry = last.end() < baseEnd ? spare : base.entry();
        SealedFile.write(
                file, state.toBase(entry, ImmutableRangeSet.copyOf(freed)).encode());
    }

    /** Makes a log folder of the files that change or hold something that is given up, which can still be dumped. */
    private Path setAside(List<Path> cutOff) throws IOException {
        Path side = Files.createDirectory(log.folder.resolveSibling(SIDE_NAME.format(Instant.now())));
        Set<Path> files = new LinkedHashSet<>(cutOff);
        damage.forEach(it -> files.addAll(log.stored.segmentsOver(it.from(), it.to())));
        if (cutting) {
            files.addAll(log.stored.segmentsOver(last.end(), Long.MAX_VALUE));
        }
        files.addAll(
                List.of(log.folder.resolve("format"), StoredLog.baseFile(log.folder), StoredLog.markFile(log.folder)));
        for (Path file : files) {
            Path copy = side.resolve(file.getFileName());
            if (cutOff.contains(file) && Files.getFileStore(file).equals(Files.getFileStore(side))) {
                Files.createLink(copy, file);
            } else if (Files.exists(file)) {
                sync(Files.copy(file, copy));
            }
        }
        SealedFile.syncFolder(side);
        SealedFile.syncFolder(side.resolveSibling(""));
        return side;
    }

    private static void sync(Path file) throws IOException {
        try (FileChannel channel = Disk.LOCAL.open(file)) {
            Disk.LOCAL.sync(file, channel);
        }
    }

    @Override
    public void close() throws IOException {
        locks.close();
    }

    private final class Survey implements StoredLog.Visitor {
        @Override
        public boolean entry(ByteBuffer entry, Path file) {
            EntryRef ref = Entry.ref(entry);
            end = ref.end();
            Ledger.Part part = Ledger.Part.AFTER_CUT;
            if (!cutting) {
                part = ref.end() <= baseEnd ? Ledger.Part.UP_TO_BASE : Ledger.Part.TAIL;
                last = ref;
                term = Entry.term(entry);
                timeMillis = Math.max(timeMillis, Entry.timeMillis(entry));
            }
            for (Records.Item item : records.of(entry)) {
                ledger.take(item, part);
            }
            return true;
        }

        @Override
        public void damage(Damage found) {
            damage.add(found);
            end = Math.max(end, found.to());
            cutting |= found.to() > 0 && found.to() >= baseEnd;
        }
    }
}
