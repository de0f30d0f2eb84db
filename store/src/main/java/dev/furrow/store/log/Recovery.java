package dev.furrow.store.log;

import dev.furrow.store.DamageException;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Finds where a log ends. It changes nothing.
 *
 * <pre>
 * the flush mark   the entry it names   outcome
 * unreadable       (no segments)        a new log
 * unreadable       (some segments)      damage: a torn tail could not be told from lost data
 * readable         missing or bad       damage
 * readable         intact               the log ends with the last entry that chains on from it
 * </pre>
 *
 * Entries before the mark are checked when they are dispatched again or read.
 */
final class Recovery {
    private Recovery() {}

    static EntryRef lastFlushed(Segments segments, FlushMark mark, Path markFile) throws IOException {
        EntryRef flushed = mark.read();
        if (flushed == null) {
            if (!segments.isEmpty()) {
                throw new DamageException(markFile, "it no longer says how much of the log was flushed");
            }
            return EntryRef.NONE;
        }
        segments.checkCover(flushed.end());
        if (!holds(segments, flushed)) {
            try (Segment segment = segments.pin(flushed.position())) {
                throw CommitLog.badEntry(segment, flushed.position());
            }
        }
        return flushed;
    }

    static EntryRef lastIntact(Segments segments, EntryRef flushed) throws IOException {
        EntryRef last = flushed;
        while (segments.covers(last.end())) {
            try (Segment segment = segments.pin(last.end())) {
                EntryRef next = last.end() < segment.limit() ? Entry.checkAfter(segment.from(last.end()), last) : null;
                if (next == null) {
                    break;
                }
                last = next;
            }
        }
        return last;
    }

    /** Whether {@code entry}, which must lie within the segments, is there and intact. */
    static boolean holds(Segments segments, EntryRef entry) throws IOException {
        if (entry.equals(EntryRef.NONE)) {
            return true;
        }
        try (Segment segment = segments.pin(entry.position())) {
            return entry.end() <= segment.limit()
                    && Entry.isIntact(segment.slice(entry.position(), entry.length()), entry);
        }
    }
}
