package dev.furrow.store.log;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads entries where they lie. One that is hot is taken as this process wrote it, and any other is checked. For any
 * thread.
 */
final class Entries {
    private final Segments segments;
    private final Pages pages;

    Entries(Segments segments, Pages pages) {
        this.segments = segments;
        this.pages = pages;
    }

    void walk(long from, long to, EntryVisitor visitor) throws IOException {
        EntryRef previous = null;
        for (long at = from; at < to; ) {
            try (Segment segment = segments.pin(at)) {
                for (; at < to && segment.holds(at); at = previous.end()) {
                    ByteBuffer entry = at(at, previous, segment);
                    previous = Entry.ref(entry);
                    if (!visitor.visit(entry)) {
                        return;
                    }
                }
            }
        }
    }

    /** The entry at {@code position}, which must follow {@code previous} if that is known. */
    ByteBuffer at(long position, @Nullable EntryRef previous, Segment segment) throws IOException {
        ByteBuffer bytes = segment.from(position);
        boolean intact = pages.isHot(position) ? Entry.startsAt(bytes, position) : Entry.check(bytes, position) != null;
        if (!intact || (previous != null && !Entry.follows(bytes, previous))) {
            throw segment.badEntry(position);
        }
        return bytes.limit(Entry.ref(bytes).length());
    }

    ByteBuffer named(EntryRef entry, Segment segment) throws IOException {
        if (entry.end() <= segment.limit()) {
            ByteBuffer bytes = segment.slice(entry.position(), entry.length());
            if (pages.isHot(entry.position()) || Entry.isIntact(bytes, entry)) {
                return bytes;
            }
        }
        throw segment.badEntry(entry.position());
    }
}
