package dev.furrow.store.log;

import static com.google.common.base.Preconditions.checkArgument;

import dev.furrow.store.DamageException;
import dev.furrow.store.FlushMode;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The log that all topics append to. One thread at a time appends or truncates; any thread may flush or read.
 *
 * <p>Invariants: {@code released <= flushed <= end}, each on an entry's boundary except the first. After a flush has
 * failed nothing is appended or flushed again, since the kernel may have dropped the pages and reports that only once.
 */
public final class CommitLog implements Closeable {
    /** How much of the log's end stays in memory. Reusing these pages is several times faster than taking new ones. */
    private static final long HOT_BYTES = 512L << 20;

    private static final long RELEASE_STEP_BYTES = 32L << 20;
    private static final int HUGE_PAGE_BYTES = 2 << 20;

    private final Segments segments;
    private final FlushMark mark;
    private final Appender appender;
    private final AtomicBoolean namesChanged = new AtomicBoolean();
    private final Object flushLock = new Object();

    private volatile EntryRef last;
    private volatile long flushed;
    private volatile long released;
    private volatile long meanFlushBytes;

    private volatile @Nullable IOException flushFailure;

    private CommitLog(Segments segments, FlushMark mark, LogConfig config, EntryRef last) {
        this.segments = segments;
        this.mark = mark;
        this.last = last;
        flushed = last.end();
        released = last.end();
        appender = new Appender(
                segments,
                config,
                () -> config.flush() == FlushMode.ASYNC || meanFlushBytes >= HUGE_PAGE_BYTES / 2,
                () -> namesChanged.set(true));
    }

    /** Opens the log in {@code folder}, cuts off a torn tail, and flushes the rest. */
    public static CommitLog open(Path folder, LogConfig config) throws IOException {
        Path markFile = folder.resolve("flushed");
        Segments segments = new Segments(folder);
        FlushMark mark = new FlushMark(markFile);
        try {
            EntryRef flushed = Recovery.lastFlushed(segments, mark, markFile);
            EntryRef last = Recovery.lastIntact(segments, flushed);
            force(segments, flushed.end(), last.end());
            segments.deleteFrom(last.end());
            mark.reset(last);
            return new CommitLog(segments, mark, config, last);
        } catch (IOException | RuntimeException e) {
            segments.close();
            mark.close();
            throw e;
        }
    }

    public EntryRef last() {
        return last;
    }

    public long end() {
        return last.end();
    }

    public long flushed() {
        return flushed;
    }

    public EntryRef append(EntryDraft draft) throws IOException {
        checkWritable();
        EntryRef previous = last;
        EntryRef entry = appender.write(previous.end(), draft.length(), out -> draft.writeTo(out, previous));
        last = entry;
        return entry;
    }

    /** Appends an entry whose checksum the caller has made or checked, unless it does not continue this log. */
    public EntryRef append(ByteBuffer encoded) throws IOException {
        checkWritable();
        ByteBuffer bytes = encoded.slice();
        EntryRef entry = Entry.ref(bytes);
        if (!Entry.follows(bytes, last) || entry.length() != bytes.limit()) {
            throw new IOException("an entry does not continue the log at position " + end());
        }
        last = appender.write(entry.position(), entry.length(), out -> {
            out.put(0, bytes, 0, entry.length());
            return entry;
        });
        return entry;
    }

    /** Drops every entry after {@code keep}. They may come back in a crash, unless something was appended since. */
    public void truncateAfter(EntryRef keep) throws IOException {
        checkArgument(keep.end() <= end(), "truncation to %s, past the end %s", keep, last);
        synchronized (flushLock) {
            appender.close();
            last = keep;
            flushed = Math.min(flushed, keep.end());
            released = Math.min(released, flushed);
            flush();
            mark.reset(keep);
            segments.deleteFrom(keep.end());
        }
    }

    /** Puts everything that has been appended on disk, and returns the position that it reaches. */
    public long flush() throws IOException {
        synchronized (flushLock) {
            checkWritable();
            EntryRef target = last;
            if (target.end() == flushed) {
                return flushed;
            }
            try {
                force(segments, flushed, target.end());
                if (namesChanged.getAndSet(false)) {
                    segments.syncNames();
                }
                mark.advance(target);
            } catch (IOException e) {
                flushFailure = e;
                throw e;
            }
            meanFlushBytes = (7 * meanFlushBytes + target.end() - flushed) / 8;
            flushed = target.end();
            return flushed;
        }
    }

    /** Gives back the pages that are flushed and no longer near the end. For one thread. */
    public void releaseColdPages() throws IOException {
        long from = released;
        long to = Math.min(flushed, end() - HOT_BYTES);
        if (to - from >= RELEASE_STEP_BYTES) {
            released = to;
            segments.forEach(from, to, (segment, start, length) -> {
                // Whole huge pages only: the kernel keeps one that a range merely touches.
                int aligned = start / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
                Kernel.release(segment.file, segment.mapping, aligned, start + length - aligned);
            });
        }
    }

    /** Whether this process wrote {@code position} so recently that reading it will not wait for the disk. */
    public boolean isHot(long position) {
        return position >= released;
    }

    /** Pins the segment that holds {@code position}, which lies before the end. */
    public Segment pin(long position) throws IOException {
        return segments.pin(position);
    }

    /** The entry after {@code previous}, in its pinned segment. It is checked unless it is hot. */
    public ByteBuffer entryAfter(EntryRef previous, Segment segment) throws IOException {
        ByteBuffer bytes = segment.from(previous.end());
        EntryRef entry = isHot(previous.end()) ? Entry.ref(bytes) : Entry.checkAfter(bytes, previous);
        if (entry == null) {
            throw badEntry(segment, previous.end());
        }
        return bytes.limit(entry.length());
    }

    /** An entry in its pinned segment. It is checked unless it is hot. */
    public ByteBuffer entry(EntryRef entry, Segment segment) throws IOException {
        if (entry.end() <= segment.limit()) {
            ByteBuffer bytes = segment.slice(entry.position(), entry.length());
            if (isHot(entry.position()) || Entry.isIntact(bytes, entry)) {
                return bytes;
            }
        }
        throw badEntry(segment, entry.position());
    }

    /** Whether the log holds {@code entry}, intact. */
    public boolean holds(EntryRef entry) throws IOException {
        return entry.end() <= end() && Recovery.holds(segments, entry);
    }

    static DamageException badEntry(Segment segment, long position) {
        return new DamageException(segment.file, "the entry at position " + position + " fails its check");
    }

    private static void force(Segments segments, long from, long to) throws IOException {
        try {
            segments.forEach(from, to, (segment, start, length) -> segment.mapping.force(start, length));
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private void checkWritable() throws IOException {
        IOException failure = flushFailure;
        if (failure != null) {
            throw new IOException("an earlier flush failed: " + failure.getMessage(), failure);
        }
    }

    /** Flushes and closes. Appends must have stopped; readers keep their mappings until they let go. */
    @Override
    public void close() throws IOException {
        try (segments;
                mark;
                appender) {
            if (flushFailure == null) {
                synchronized (flushLock) {
                    flush();
                    mark.reset(last);
                }
            }
        }
    }
}
