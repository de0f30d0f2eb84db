package dev.furrow.store.log;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import dev.furrow.store.DamageException;
import java.io.IOException;

/**
 * Finds where a log ends. It changes nothing.
 *
 * <pre>
 * the flush mark   the entry it names   outcome
 * unreadable       (no segments)        a new log
 * unreadable       (some segments)      damage: a torn tail could not be told from lost data
 * readable         missing or bad       damage, as is any position before it that is neither in a file nor freed
 * readable         intact               the log ends with the last entry that chains on from it
 * </pre>
 *
 * The base's entry takes the mark's place if it is later. Entries before the mark are checked when they are dispatched
 * again or read.
 */
final class Recovery {
    private Recovery() {}

    static EntryRef lastFlushed(Segments segments, FlushMark mark, EntryRef baseEntry) throws IOException {
        EntryRef marked = mark.read();
        if (marked == null && !segments.isEmpty()) {
            throw new DamageException(mark.file, "it no longer says how much of the log was flushed");
        }
        EntryRef flushed = marked == null || marked.end() < baseEntry.end() ? baseEntry : marked;
        ImmutableRangeSet<Long> missing = segments.holes(flushed.end()).difference(segments.freed());
        if (!missing.isEmpty()) {
            throw segments.missing(missing.span().lowerEndpoint());
        }
        // A segment after a gap may be so short that the unused rest of the file before it hides its loss.
        for (Range<Long> hole : segments.freed().asRanges()) {
            try (Segment segment = segments.pin(hole.upperEndpoint())) {
                if (!Entry.startsAt(segment.from(hole.upperEndpoint()), hole.upperEndpoint())) {
                    throw segment.badEntry(hole.upperEndpoint());
                }
            }
        }
        if (!holds(segments, flushed)) {
            try (Segment segment = segments.pin(flushed.position())) {
                throw segment.badEntry(flushed.position());
            }
        }
        return flushed;
    }

    static EntryRef lastIntact(Segments segments, EntryRef flushed) throws IOException {
        EntryRef last = flushed;
        while (true) {
            try (Segment segment = segments.tryPin(last.end())) {
                EntryRef next = segment == null ? null : Entry.checkAfter(segment.from(last.end()), last);
                if (next == null) {
                    return last;
                }
                last = next;
            }
        }
    }

    /** Whether {@code entry} is in a segment, and intact. */
    static boolean holds(Segments segments, EntryRef entry) throws IOException {
        if (entry.equals(EntryRef.NONE)) {
            return true;
        }
        try (Segment segment = segments.tryPin(entry.position())) {
            return segment != null && Entry.isIntact(segment.from(entry.position()), entry);
        }
    }
}
