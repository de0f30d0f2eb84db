package dev.furrow.store.log;

import static dev.furrow.store.log.Invariant.APPENDED_SURVIVES_A_KILL;
import static dev.furrow.store.log.Invariant.CONFIRMED_SURVIVES;
import static dev.furrow.store.log.Invariant.NO_PHANTOM;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a log must hold after a crash, and what it may. It is told of a change before the log is, and again after. */
final class LogModel {
    private static final Base NO_BASE = new Base(EntryRef.NONE, ImmutableRangeSet.of(), new byte[0]);

    /** All that the log may hold, less what is freed. */
    private final NavigableMap<Long, ByteBuffer> entries = new TreeMap<>();
    /** Those that no base names yet. */
    private final RangeSet<Long> gaps = TreeRangeSet.create();

    private Base base = NO_BASE;
    private @Nullable Base saving;
    private long confirmedEnd;
    private long cachedEnd;

    Base base() {
        return base;
    }

    RangeSet<Long> gaps() {
        return gaps;
    }

    long confirmedEnd() {
        return confirmedEnd;
    }

    /** The kept entries that start in a range. */
    List<EntryRef> entries(long from, long to) {
        return entries.subMap(from, to).values().stream().map(Entry::ref).toList();
    }

    ByteBuffer bytes(EntryRef entry) {
        return requireNonNull(entries.get(entry.position())).duplicate();
    }

    void appending(ByteBuffer entry, long end) {
        long position = Entry.ref(entry).position();
        entries.put(position, entry);
        gaps.add(Range.closedOpen(end, position));
    }

    void appended(long end) {
        cachedEnd = beforeGaps(end);
    }

    void flushed(long end) {
        confirmedEnd = beforeGaps(end);
    }

    void truncating(long end) {
        confirmedEnd = Math.min(confirmedEnd, end);
        cachedEnd = Math.min(cachedEnd, end);
    }

    void truncated(long end) {
        entries.tailMap(end).clear();
        gaps.remove(Range.atLeast(end));
    }

    void saving(Base next) {
        saving = next;
    }

    void saved(Base next) {
        base = next;
        saving = null;
        gaps.removeAll(base.freed());
        entries.keySet().removeIf(base.freed()::contains);
        confirmedEnd = Math.max(confirmedEnd, base.entry().end());
    }

    void cacheLost() {
        cachedEnd = 0;
    }

    /** Checks a log that has just been opened, and takes what it holds as confirmed. */
    void recovered(CommitLog log) throws IOException {
        Base found = log.readBase();
        byte[] encoded = (found == null ? NO_BASE : found).encode();
        if (saving != null && Arrays.equals(encoded, saving.encode())) {
            saved(saving);
        }
        saving = null;
        CONFIRMED_SURVIVES.check(Arrays.equals(encoded, base.encode()), "the base is %s, not %s", found, base);
        long end = log.end();
        CONFIRMED_SURVIVES.check(end >= confirmedEnd, "the log ends at %d, before %d", end, confirmedEnd);
        APPENDED_SURVIVES_A_KILL.check(end >= cachedEnd, "the log ends at %d, before %d", end, cachedEnd);
        NO_PHANTOM.check(end == beforeGaps(end), "the log ends at %d, after the gaps %s", end, gaps);
        List<EntryRef> read = read(log, NO_PHANTOM);
        CONFIRMED_SURVIVES.check(read.equals(entries(0, end)), "the log holds %s, not %s", read, entries(0, end));
        truncated(end);
        appended(end);
        flushed(end);
    }

    /** Reads every kept entry. One that is not as it was appended breaks {@code invariant}. */
    List<EntryRef> read(CommitLog log, Invariant invariant) throws IOException {
        List<EntryRef> read = new ArrayList<>();
        for (Range<Long> kept : log.freed()
                .complement()
                .subRangeSet(Range.closedOpen(0L, log.end()))
                .asRanges()) {
            log.walk(kept.lowerEndpoint(), kept.upperEndpoint(), entry -> {
                EntryRef ref = Entry.ref(entry);
                invariant.check(entry.equals(entries.get(ref.position())), "the log serves %s", ref);
                return read.add(ref);
            });
        }
        return read;
    }

    private long beforeGaps(long end) {
        return gaps.isEmpty() ? end : Math.min(end, gaps.span().lowerEndpoint());
    }
}
