package dev.furrow.broker.raft;

import dev.furrow.store.DamageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogFormat;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedOutputStream;

/**
 * One file of Ratis's log: a header, then {@code | varint length | entry | checksum:4 |} for each entry, then zeros.
 * This is all that Furrow knows of that format.
 *
 * @param torn whether a power cut left part of a write after the last entry, or Ratis died between cutting the
 *     file and renaming it
 */
record RaftSegment(Path file, List<LogEntryProto> entries, boolean torn) {
    private static final String OPEN_PREFIX = "log_inprogress_";
    private static final int SECTOR_BYTES = 512;

    /** In order of index. */
    static List<RaftSegment> readAll(Path folder) throws IOException {
        List<LogSegmentPath> paths;
        try (Stream<Path> files = Files.list(folder)) {
            paths = files.map(LogSegmentPath::matchLogSegment)
                    .filter(Objects::nonNull)
                    .sorted(Comparator.comparing(LogSegmentPath::getStartEnd))
                    .toList();
        }
        List<RaftSegment> segments = new ArrayList<>();
        for (LogSegmentPath path : paths) {
            segments.add(read(path));
        }
        return segments;
    }

    private static RaftSegment read(LogSegmentPath path) throws IOException {
        Path file = path.getPath();
        String name = String.valueOf(file.getFileName());
        boolean open = name.startsWith(OPEN_PREFIX);
        List<LogEntryProto> entries = new ArrayList<>();
        try {
            LogSegment.readSegmentFile(
                    file.toFile(),
                    path.getStartEnd(),
                    RaftSettings.ENTRY_LIMIT,
                    CorruptionPolicy.EXCEPTION,
                    null,
                    entries::add);
            boolean whole = open
                    || entries.isEmpty()
                    || name.endsWith("-" + entries.get(entries.size() - 1).getIndex());
            return new RaftSegment(file, entries, !whole);
        } catch (IOException | IllegalStateException e) {
            RaftSegment segment = new RaftSegment(file, entries, true);
            if (!open || !segment.meetsUnwrittenSector()) {
                throw new DamageException(file, String.valueOf(e.getMessage()));
            }
            return segment;
        }
    }

    /** The name that Ratis expects of the file once it is the last. */
    Path openName() {
        return file.resolveSibling(OPEN_PREFIX + entries.get(0).getIndex());
    }

    /** The length of the file up to the end of its first {@code count} entries. */
    int lengthOf(int count) {
        return SegmentedRaftLogFormat.getHeaderLength()
                + entries.stream()
                        .limit(count)
                        .mapToInt(entry -> CodedOutputStream.computeMessageSizeNoTag(entry) + Integer.BYTES)
                        .sum();
    }

    /** Sectors are written whole, so a torn entry, unlike a damaged one, starts in or runs into untouched zeros. */
    private boolean meetsUnwrittenSector() throws IOException {
        int at = lengthOf(entries.size());
        int boundary = (at / SECTOR_BYTES + 1) * SECTOR_BYTES;
        byte[] bytes = Arrays.copyOf(Files.readAllBytes(file), boundary + SECTOR_BYTES);
        if (isZero(bytes, at, boundary)) {
            return true;
        }
        CodedInputStream length = CodedInputStream.newInstance(bytes, at, bytes.length - at);
        long end = length.readRawVarint64() + length.getTotalBytesRead() + at + Integer.BYTES;
        return end > boundary && isZero(bytes, boundary, bytes.length);
    }

    private static boolean isZero(byte[] bytes, int from, int to) {
        return Arrays.equals(bytes, from, to, new byte[to - from], 0, to - from);
    }
}
