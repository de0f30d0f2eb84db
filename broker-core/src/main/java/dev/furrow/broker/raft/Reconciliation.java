package dev.furrow.broker.raft;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.collect.Lists;
import dev.furrow.broker.replica.Replication;
import dev.furrow.store.DamageException;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the CommitLog and Ratis's log end at the same entry, before Ratis starts. Ratis never checks this, and would
 * commit entries whose data is gone.
 *
 * <pre>
 * data without its Raft entry   never acknowledged                              cut from the CommitLog
 * a torn Raft entry             never acknowledged                              cut from Ratis's log
 * a Raft entry without data     was being replaced, or lost by an async flush   cut from Ratis's log
 * a snapshot without data       the log lost what was flushed                   damage
 * promised data without one     Raft's log lost what was flushed                damage, unless after a power cut
 * a gap in Raft's log           a file is missing or cut short                  damage
 * </pre>
 *
 * Data up to the base counts as present, though it may be freed. The leader sends again whatever is cut and still
 * wanted. Nothing is changed if there is damage.
 */
final class Reconciliation {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciliation.class);

    private Reconciliation() {}

    /**
     * Repairs both logs, and makes Ratis's other files from this broker's own.
     *
     * @param current where Ratis keeps its files, within {@code folder}
     * @param forgetful whether a power cut may have taken what was confirmed from the page cache
     */
    static RaftedLog open(Path folder, Path current, CommitLog log, boolean forgetful, Replication.Listener listener)
            throws IOException {
        Votes votes = new Votes(folder, forgetful, listener::onFault);
        PromiseMark promised = new PromiseMark(folder);
        CatchUp.conclude(folder, log);
        Point snapshot = Point.loadSnapshot(folder);
        if (!has(log, snapshot.entry())) {
            throw new DamageException(current, "its snapshot needs " + snapshot.entry() + ", which the log lacks");
        }
        List<RaftSegment> segments = RaftSegment.readAll(Files.createDirectories(current));
        List<LogEntryProto> entries =
                segments.stream().flatMap(segment -> segment.entries().stream()).toList();
        int kept = keepable(entries, snapshot, log, current);
        NavigableMap<Long, EntryRef> unapplied = new TreeMap<>();
        for (LogEntryProto entry : entries.subList(0, kept)) {
            EntryRef target = Point.target(entry);
            if (target != null && entry.getIndex() > snapshot.index()) {
                unapplied.put(entry.getIndex(), target);
            }
        }
        EntryRef last =
                unapplied.isEmpty() ? snapshot.entry() : unapplied.lastEntry().getValue();
        checkReach(last, forgetful ? EntryRef.NONE : promised.get(), log, current);
        cut(segments, entries.size() - kept, current);
        if (kept < entries.size() || last.end() < log.end()) {
            LOG.info(
                    "Cutting {} entries from Raft's log and {} bytes from the CommitLog",
                    entries.size() - kept,
                    log.end() - last.end());
        }
        log.truncateAfter(last);
        votes.restore(
                current,
                Math.max(snapshot.term(), kept == 0 ? 0 : entries.get(kept - 1).getTerm()));
        restoreConfiguration(current.resolve("raft-meta.conf"), snapshot);
        SealedFile.syncFolder(current.resolveSibling(""));
        SealedFile.syncFolder(folder);
        return new RaftedLog(log, folder, snapshot, unapplied, votes, promised, listener);
    }

    private static boolean has(CommitLog log, EntryRef entry) throws IOException {
        return entry.end() < log.baseEntry().end() || log.holds(entry);
    }

    /** Raft's log, which ends with {@code last}, must reach the base and what was promised. */
    private static void checkReach(EntryRef last, EntryRef promised, CommitLog log, Path current) throws IOException {
        boolean broken =
                promised.position() >= last.end() && promised.length() > 0 && promised.end() > 0 && log.holds(promised);
        if (broken || last.end() < log.baseEntry().end()) {
            throw new DamageException(current, "Raft's log has lost the entries after position " + last.end());
        }
    }

    /** Ratis keeps it with no checksum, and takes one that it cannot read for none. */
    private static void restoreConfiguration(Path file, Point snapshot) throws IOException {
        if (snapshot.configuration().isEmpty()) {
            Files.deleteIfExists(file);
        } else {
            Files.write(file, snapshot.configuration().toByteArray());
        }
    }

    /** How many entries have their data. Checksums are chained, so the last one that has it vouches for the rest. */
    private static int keepable(List<LogEntryProto> entries, Point snapshot, CommitLog log, Path current)
            throws IOException {
        // Ratis's log must run through the snapshot or start right after it. After a catch-up it may do neither.
        long first = entries.isEmpty() ? snapshot.index() + 1 : entries.get(0).getIndex();
        if (first > snapshot.index() + 1) {
            throw new DamageException(current, "Raft's log starts at index " + first + ", past its snapshot");
        }
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).getIndex() != first + i) {
                throw new DamageException(current, "Raft's log lacks index " + (first + i));
            }
        }
        boolean joinsSnapshot = first > snapshot.index()
                || entries.stream()
                        .anyMatch(it -> it.getIndex() == snapshot.index() && it.getTerm() == snapshot.term());
        if (!joinsSnapshot) {
            return 0;
        }
        int kept = entries.size();
        for (int i = kept - 1; i >= 0 && entries.get(i).getIndex() > snapshot.index(); i--) {
            EntryRef target = Point.target(entries.get(i));
            if (target != null) {
                if (has(log, target)) {
                    break;
                }
                kept = i;
            }
        }
        return kept;
    }

    /** Works backwards, so that a crash on the way leaves a log that is whole and only longer. */
    private static void cut(List<RaftSegment> segments, int unwanted, Path current) throws IOException {
        int left = unwanted;
        for (RaftSegment segment : Lists.reverse(segments)) {
            int keep = Math.max(0, segment.entries().size() - left);
            if (keep == 0) {
                Files.delete(segment.file());
                SealedFile.syncFolder(current);
                left -= segment.entries().size();
                continue;
            }
            if (left > 0 || segment.torn()) {
                Path open = Files.move(segment.file(), segment.openName(), ATOMIC_MOVE);
                SealedFile.syncFolder(current);
                try (FileChannel channel = FileChannel.open(open, WRITE)) {
                    channel.truncate(segment.lengthOf(keep)).force(true);
                }
            }
            return;
        }
    }
}
