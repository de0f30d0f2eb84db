package dev.furrow.store.log;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.io.Closer;
import dev.furrow.store.ExtraFolders;
import dev.furrow.store.SealedFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The log that all topics append to: a base, the entries before it that are kept, and an unbroken tail. One thread at
 * a time appends or truncates; any thread may flush, read, save a base or free.
 *
 * <p>Invariants: {@code flushed <= end}, each on an entry's boundary. The mark never passes a hole that the saved base
 * does not name. After a flush has failed nothing is written again, since the kernel may have dropped the pages and
 * reports that only once.
 */
public final class CommitLog implements Closeable {
    private final Path folder;
    private final LogConfig config;
    private final Closer parts;
    private final Segments segments;
    private final FlushMark mark;
    private final Space space;
    private final Pages pages;
    private final Entries entries;
    private final Appender appender;
    private final Object flushLock = new Object();

    private volatile EntryRef last;
    private volatile EntryRef baseEntry;
    private volatile long flushed;

    /** The entry before the first gap that no base names yet. */
    private volatile @Nullable EntryRef beforeGap;

    private volatile @Nullable IOException flushFailure;
    private volatile LongConsumer onSynced = nanos -> {};

    private interface DiskWork {
        void run() throws IOException;
    }

    private CommitLog(Path folder, LogConfig config, Closer parts) throws IOException {
        this.folder = folder;
        this.config = config;
        this.parts = parts;
        ExtraFolders.claim(config.disk(), folder, config.extraFolders(), parts);
        List<Path> folders = ImmutableList.<Path>builder()
                .add(folder)
                .addAll(config.extraFolders())
                .build();
        Base base = Base.read(folder);
        baseEntry = base == null ? EntryRef.NONE : base.entry();
        segments = parts.register(new Segments(config.disk(), folders, Base.freedBy(base)));
        mark = parts.register(new FlushMark(config.disk(), folder.resolve(FlushMark.FILE)));
        EntryRef marked = Recovery.lastFlushed(segments, mark, baseEntry);
        last = Recovery.lastIntact(segments, marked);
        flushed = last.end();
        pages = new Pages(segments, config, last.end());
        entries = new Entries(segments, pages);

        segments.rewrite(marked.end(), last.end());
        segments.deleteFrom(last.end());
        segments.erase(last.end(), last.end() + Entry.HEADER_BYTES);
        mark.reset(last);
        space = parts.register(new Space(config, folders));
        appender = parts.register(new Appender(segments, space, config, () -> pages.areHuge(end())));
    }

    /** Opens the log in {@code folder}, cuts off a torn tail, flushes the rest, and frees all that its base allows. */
    public static CommitLog open(Path folder, LogConfig config) throws IOException {
        Closer parts = Closer.create();
        try {
            CommitLog log = new CommitLog(folder, config, parts);
            log.freeSegments(log.end());
            return log;
        } catch (IOException | RuntimeException e) {
            parts.close();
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
        return write(bytes, entry);
    }

    /**
     * Appends like {@link #append(ByteBuffer)}, but the entry may lie past the end. Until a base that names the gap is
     * saved, a restart cuts the log back to before it.
     */
    public EntryRef appendAfterGap(ByteBuffer encoded) throws IOException {
        ByteBuffer bytes = encoded.slice();
        EntryRef entry = Entry.ref(bytes);
        if (entry.position() <= end() || entry.length() != bytes.limit()) {
            return append(bytes);
        }
        // A failure from here on would leave a segment that does not start at the end.
        durably(() -> {
            if (beforeGap == null) {
                beforeGap = last;
            }
            appender.startSegment(end(), entry.position(), entry.length());
            write(bytes, entry);
        });
        return entry;
    }

    private EntryRef write(ByteBuffer bytes, EntryRef entry) throws IOException {
        last = appender.write(entry.position(), entry.length(), out -> {
            out.put(0, bytes, 0, entry.length());
            return entry;
        });
        return entry;
    }

    /** Durably drops every entry after {@code keep}, which is not before the base's. */
    public void truncateAfter(EntryRef keep) throws IOException {
        long end = end();
        checkArgument(keep.end() <= end, "truncation to %s, past the end %s", keep, last);
        checkArgument(keep.end() >= baseEntry.end(), "truncation to %s, before the base at %s", keep, baseEntry);
        durably(() -> {
            appender.close();
            last = keep;
            flushed = Math.min(flushed, keep.end());
            pages.truncate(flushed);
            if (markable(keep).equals(keep)) {
                beforeGap = null;
            }
            flush();
            mark.reset(markable(keep));
            segments.deleteFrom(keep.end());
            segments.erase(keep.end(), end);
        });
    }

    /** Puts everything that has been appended on disk, and returns the position that it reaches. */
    public long flush() throws IOException {
        durably(() -> {
            EntryRef target = last;
            if (target.end() != flushed) {
                long startNanos = System.nanoTime();
                pages.force(flushed, pages.prepareFlush(flushed, target.end()));
                onSynced.accept(System.nanoTime() - startNanos);
                mark.advance(markable(target));

                flushed = target.end();
            }
        });
        return flushed;
    }

    /** Tells {@code listener} the nanoseconds that the disk takes over each flush. */
    public void timeFlushes(LongConsumer listener) {
        onSynced = listener;
    }

    /** The saved base, read from its file. */
    public @Nullable Base readBase() throws IOException {
        return Base.read(folder);
    }

    /** What the saved base names as freed. Some of it may still be in segments. */
    public ImmutableRangeSet<Long> freed() {
        return segments.freed();
    }

    /** The entry that the saved base stands at, or {@link EntryRef#NONE}. */
    public EntryRef baseEntry() {
        return baseEntry;
    }

    /** Flushes, and durably replaces the base. The log must hold its entry, and all that it does not name as freed. */
    public void saveBase(Base base) throws IOException {
        byte[] encoded = base.encode();
        Path file = folder.resolve(Base.FILE);
        synchronized (flushLock) {
            checkArgument(holds(base.entry()), "a base at %s, which the log lacks", base.entry());
            ImmutableRangeSet<Long> holes = segments.holes(end());
            checkArgument(base.freed().enclosesAll(holes), "%s are gone, but only %s freed", holes, base.freed());
            flush();
            space.allocate(SealedFile.temporary(file), (long) SealedFile.HEADER_BYTES + encoded.length);
            durably(() -> {
                SealedFile.write(config.disk(), file, encoded);
                segments.setFreed(base.freed());
                baseEntry = base.entry();
                if (beforeGap != null) {
                    beforeGap = null;
                    EntryRef target = last;
                    flush();
                    mark.reset(target);
                }
            });
        }
    }

    /**
     * Recycles or deletes the segments that lie wholly in {@link #freed} and end at or before {@code before}. One that
     * is pinned goes in the first {@link #tidy} after its last reader.
     */
    public void freeSegments(long before) throws IOException {
        segments.retire(before);
        reclaim();
    }

    /** The positions held by each segment but the last. */
    public List<Range<Long>> sealedSegments() {
        return segments.sealed();
    }

    /** The size of the segments in use. Of the last, only what is written counts. */
    public long usedBytes() {
        return segments.usedBytes(end());
    }

    /** How much the log could grow when its disks were last looked at. It never waits for them. */
    public long roomBytes() {
        return Math.max(0, Math.min(space.freeBytes(), config.maxBytes() - usedBytes()));
    }

    /** Whether only the reserve is left, or the log has its largest size. Appends still work, out of the reserve. */
    public boolean isFull() {
        return space.isLow() || usedBytes() >= config.maxBytes();
    }

    /** The chores that no append waits for: syncs the mark, frees what readers held, and looks at the free space. */
    public void tidy() throws IOException {
        durably(mark::sync);
        pages.tick(end());
        reclaim();
    }

    private void reclaim() throws IOException {
        for (SegmentFile file = segments.takeRetired(); file != null; file = segments.takeRetired()) {
            pages.onUse(file.base, end());
            space.recycle(file, pages.areWorthReusing(file.base, end()));
        }
        space.review(usedBytes());
    }

    /** Gives back the pages that are flushed and no longer near the end. For one thread. */
    void releaseColdPages() {
        pages.release(flushed, end());
    }

    boolean isPopulationDue() {
        return pages.isPopulationDue(end());
    }

    /** Brings the pages that the next appends will take into memory. For one thread. */
    void populate() {
        pages.populate(end());
    }

    /** A consumer has come this far, so what follows is worth keeping in memory. */
    public void noteReader(long position) {
        pages.onUse(position, end());
    }

    /** Whether this process wrote {@code position} so recently that reading it will not wait for the disk. */
    public boolean isHot(long position) {
        return pages.isHot(position);
    }

    /**
     * Pins the segment that holds {@code position}, which lies before the end.
     *
     * @throws FreedException if it is freed and in no segment any more
     */
    public Segment pin(long position) throws IOException {
        return segments.pin(position);
    }

    /** Visits the entries from {@code from} up to {@code to}, a range with no hole. Each is checked unless it is hot. */
    public void walk(long from, long to, EntryVisitor visitor) throws IOException {
        checkArgument(to <= end(), "a walk to %s, past the end %s", to, last);
        entries.walk(from, to, visitor);
    }

    /** The entry after {@code previous}, in its pinned segment. It is checked unless it is hot. */
    public ByteBuffer entryAfter(EntryRef previous, Segment segment) throws IOException {
        return entries.at(previous.end(), previous, segment);
    }

    /** An entry in its pinned segment. It is checked unless it is hot. */
    public ByteBuffer entry(EntryRef entry, Segment segment) throws IOException {
        return entries.named(entry, segment);
    }

    /** Whether the log holds {@code entry}, intact. It may no longer hold one that is freed. */
    public boolean holds(EntryRef entry) throws IOException {
        return entry.end() <= end() && Recovery.holds(segments, entry);
    }

    /** How far the mark may go once {@code entry} is flushed. */
    private EntryRef markable(EntryRef entry) {
        EntryRef limit = beforeGap;
        return limit == null || entry.end() <= limit.end() ? entry : limit;
    }

    /** Runs work after whose failure nobody knows what the disk holds. */
    private void durably(DiskWork work) throws IOException {
        synchronized (flushLock) {
            checkWritable();
            try {
                work.run();
            } catch (IOException e) {
                flushFailure = e;
                throw e;
            }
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
        try (parts) {
            if (flushFailure == null) {
                durably(() -> {
                    flush();
                    mark.reset(markable(last));
                });
            }
        }
    }
}
