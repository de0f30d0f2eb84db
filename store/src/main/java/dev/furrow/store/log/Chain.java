package dev.furrow.store.log;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Checks a log's kept entries in order: each is intact, and follows the one before it or else a freed range. */
public final class Chain {
    private final RangeSet<Long> freed;
    private EntryRef last;
    private boolean skipped;

    /** Starts after {@code last}, which may itself have been freed. */
    public Chain(RangeSet<Long> freed, EntryRef last) {
        this.freed = freed;
        this.last = last;
    }

    /** The position of the next kept entry. */
    public long next() {
        Range<Long> hole = freed.rangeContaining(last.end());
        return hole == null ? last.end() : hole.upperEndpoint();
    }

    /** Moves on to the entry that {@code bytes} start with, or returns null if that is not the next one, intact. */
    public @Nullable EntryRef take(ByteBuffer bytes) {
        long position = next();
        EntryRef entry =
                skipped || freed.contains(position - 1) ? Entry.check(bytes, position) : Entry.checkAfter(bytes, last);
        if (entry != null) {
            last = entry;
            skipped = false;
        }
        return entry;
    }

    /** Goes on at {@code position}, whatever comes before it. */
    void skipTo(long position) {
        last = new EntryRef(position, 0, 0);
        skipped = true;
    }
}
