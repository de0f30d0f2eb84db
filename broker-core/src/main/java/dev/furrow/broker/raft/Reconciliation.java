package dev.furrow.broker.raft;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.collect.Lists;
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
 * </pre>
 *
 * The leader sends again whatever is cut and still wanted.
 */
final class Reconciliation {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciliation.class);

    private Reconciliation() {}

    /**
     * Repairs both logs, and returns the CommitLog entries after {@code snapshot} by Raft index.
     *
     * @param current the folder that holds Ratis's votes and segments, if it has ever started
     */
    static NavigableMap<Long, EntryRef> run(Path current, Point snapshot, CommitLog log) throws IOException {
        Path votes = current.resolve("raft-meta");
        if (!Files.exists(votes)) {
            if (log.end() > 0) {
                throw new DamageException(votes, "it is missing, though the log has entries");
            }
            return new TreeMap<>();
        }
        if (!log.holds(snapshot.entry())) {
            throw new DamageException(current, "its snapshot needs " + snapshot.entry() + ", which the log lacks");
        }
        List<RaftSegment> segments = RaftSegment.readAll(current);
        List<LogEntryProto> entries =
                segments.stream().flatMap(segment -> segment.entries().stream()).toList();
        int kept = keepable(entries, snapshot, log, current);
        cut(segments, entries.size() - kept, current);
        NavigableMap<Long, EntryRef> unapplied = new TreeMap<>();
        for (LogEntryProto entry : entries.subList(0, kept)) {
            EntryRef target = Point.target(entry);
            if (target != null && entry.getIndex() > snapshot.index()) {
                unapplied.put(entry.getIndex(), target);
            }
        }
        EntryRef last =
                unapplied.isEmpty() ? snapshot.entry() : unapplied.lastEntry().getValue();
        if (kept < entries.size() || last.end() < log.end()) {
            LOG.info(
                    "Cutting {} entries from Raft's log and {} bytes from the CommitLog",
                    entries.size() - kept,
                    log.end() - last.end());
        }
        log.truncateAfter(last);
        return unapplied;
    }

    /** How many entries have their data. Checksums are chained, so the last one that has it vouches for the rest. */
    private static int keepable(List<LogEntryProto> entries, Point snapshot, CommitLog log, Path current)
            throws IOException {
        // Ratis's log must run through the snapshot or start right after it. After a catch-up it may do neither.
        long first = entries.isEmpty() ? snapshot.index() + 1 : entries.get(0).getIndex();
        if (first > snapshot.index() + 1) {
            throw new DamageException(current, "Raft's log starts at index " + first + ", past its snapshot");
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
                if (log.holds(target)) {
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
