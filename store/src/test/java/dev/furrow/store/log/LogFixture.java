package dev.furrow.store.log;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;
import dev.furrow.store.TestFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;

/** Folders for a log, and entries of which 15 fill a segment. */
abstract class LogFixture {
    static final int SEGMENT_BYTES = 16 << 10;
    static final int PER_SEGMENT = 15;
    static final LogConfig CONFIG = new LogConfig(FlushMode.SYNC, AppendMode.MMAP, SEGMENT_BYTES);

    final Random random = new Random(1);

    @TempDir
    Path folder;

    @TempDir
    Path other;

    List<EntryRef> append(CommitLog log, int count) throws IOException {
        List<EntryRef> written = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            written.add(log.append(draft(1000)));
        }
        return written;
    }

    EntryDraft draft(int bytes) {
        byte[] record = new byte[bytes];
        random.nextBytes(record);
        EntryDraft draft = new EntryDraft(1, 0);
        draft.addControl(record);
        return draft;
    }

    /** Saves a base at the last entry that frees {@code from} up to {@code to} as well, and frees all that it can. */
    static void free(CommitLog log, long from, long to) throws IOException {
        ImmutableRangeSet<Long> freed = log.freed().union(ImmutableRangeSet.of(Range.closedOpen(from, to)));
        log.saveBase(new Base(log.last(), freed, new byte[] {1, 2, 3}));
        log.freeSegments(log.end());
    }

    static byte[] copy(CommitLog log, EntryRef entry) throws IOException {
        try (Segment segment = log.pin(entry.position())) {
            byte[] bytes = new byte[entry.length()];
            log.entry(entry, segment).get(bytes);
            return bytes;
        }
    }

    static List<Path> segments(Path folder) throws IOException {
        return TestFiles.list(folder, ".log");
    }

    /** The entries that are not freed. */
    static List<EntryRef> entries(CommitLog log) throws IOException {
        List<EntryRef> entries = new ArrayList<>();
        for (Range<Long> kept : log.freed()
                .complement()
                .subRangeSet(Range.closedOpen(0L, log.end()))
                .asRanges()) {
            log.walk(kept.lowerEndpoint(), kept.upperEndpoint(), entry -> entries.add(Entry.ref(entry)));
        }
        return entries;
    }

    static List<EntryRef> readAll(Path folder, LogConfig config) throws IOException {
        try (CommitLog log = CommitLog.open(folder, config)) {
            return entries(log);
        }
    }
}
