package dev.furrow.broker.raft;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.furrow.store.DamageException;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogFormat;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedOutputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the CommitLog and Ratis's log end at the same entry, before Ratis starts. Ratis never checks this, and would
 * commit entries whose data is gone.
 *
 * <pre>
 * data without its Raft entry   never acknowledged                              cut from the CommitLog
 * a Raft entry without data     was being replaced, or lost by an async flush   cut from Ratis's log
 * a snapshot without data       the log lost what was flushed                   damage
 * </pre>
 *
 * The leader sends again whatever is cut and still wanted.
 */
final class Reconciliation {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciliation.class);

    /** A Raft entry, and where it starts in its file. */
    private record Stored(LogEntryProto raftEntry, Path file, long firstIndexOfFile, long at) {}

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
        List<LogSegmentPath> files = segmentFiles(current);
        List<Stored> stored = read(files);
        int kept = keepable(stored, snapshot, log);
        if (kept == 0 || stored.get(kept - 1).raftEntry.getIndex() < snapshot.index()) {
            kept = 0; // Ratis allows no gap between its log and the snapshot.
        }
        if (kept < stored.size()) {
            LOG.info(
                    "Cutting Raft's log from index {}",
                    stored.get(kept).raftEntry.getIndex());
            cut(files, stored.get(kept), current);
        }
        NavigableMap<Long, EntryRef> unapplied = new TreeMap<>();
        for (Stored entry : stored.subList(0, kept)) {
            EntryRef target = Point.target(entry.raftEntry);
            if (target != null && entry.raftEntry.getIndex() > snapshot.index()) {
                unapplied.put(entry.raftEntry.getIndex(), target);
            }
        }
        log.truncateAfter(
                unapplied.isEmpty() ? snapshot.entry() : unapplied.lastEntry().getValue());
        return unapplied;
    }

    /** How many entries have their data. Checksums are chained, so the last one that has it vouches for the rest. */
    private static int keepable(List<Stored> stored, Point snapshot, CommitLog log) throws IOException {
        int kept = stored.size();
        for (int i = stored.size() - 1; i >= 0 && stored.get(i).raftEntry.getIndex() > snapshot.index(); i--) {
            EntryRef target = Point.target(stored.get(i).raftEntry);
            if (target != null) {
                if (log.holds(target)) {
                    break;
                }
                kept = i;
            }
        }
        return kept;
    }

    private static List<LogSegmentPath> segmentFiles(Path current) throws IOException {
        try (Stream<Path> files = Files.list(current)) {
            return files.map(LogSegmentPath::matchLogSegment)
                    .filter(Objects::nonNull)
                    .sorted(Comparator.comparing(LogSegmentPath::getStartEnd))
                    .toList();
        }
    }

    private static List<Stored> read(List<LogSegmentPath> files) throws IOException {
        List<Stored> stored = new ArrayList<>();
        for (LogSegmentPath file : files) {
            List<LogEntryProto> entries = new ArrayList<>();
            try {
                LogSegment.readSegmentFile(
                        file.getPath().toFile(),
                        file.getStartEnd(),
                        RaftSettings.ENTRY_LIMIT,
                        CorruptionPolicy.EXCEPTION,
                        null,
                        entries::add);
            } catch (IOException | IllegalStateException e) {
                throw new DamageException(file.getPath(), String.valueOf(e.getMessage()));
            }
            // Ratis stores each entry as | varint length | entry | checksum:4 |.
            long at = SegmentedRaftLogFormat.getHeaderLength();
            for (LogEntryProto entry : entries) {
                stored.add(new Stored(entry, file.getPath(), entries.get(0).getIndex(), at));
                at += CodedOutputStream.computeMessageSizeNoTag(entry) + Integer.BYTES;
            }
        }
        return stored;
    }

    /** Works backwards, so that a crash on the way leaves a log that is whole and only longer. */
    private static void cut(List<LogSegmentPath> files, Stored first, Path current) throws IOException {
        for (int i = files.size() - 1; !files.get(i).getPath().equals(first.file); i--) {
            Files.delete(files.get(i).getPath());
        }
        SealedFile.syncFolder(current);
        if (first.raftEntry.getIndex() == first.firstIndexOfFile) {
            Files.delete(first.file);
        } else {
            Path open =
                    Files.move(first.file, current.resolve("log_inprogress_" + first.firstIndexOfFile), ATOMIC_MOVE);
            SealedFile.syncFolder(current);
            try (FileChannel channel = FileChannel.open(open, WRITE)) {
                channel.truncate(first.at).force(true);
            }
        }
        SealedFile.syncFolder(current);
    }
}
