package dev.furrow.store.log;

import static com.google.common.base.Preconditions.checkState;

import dev.furrow.store.DamageException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** One use of a mapped segment file. The file, the mapping and its slices are valid until this is closed. */
public final class Segment implements AutoCloseable {
    /** The position of the file's first byte. */
    final long base;

    /** Where its entries ended when it was pinned, or the largest value if it was the last segment. */
    private final long knownEnd;

    final Path file;
    final MappedByteBuffer mapping;
    private final Runnable unpin;
    private final AtomicInteger keepers = new AtomicInteger(1);

    Segment(long base, long knownEnd, Path file, MappedByteBuffer mapping, Runnable unpin) {
        this.base = base;
        this.knownEnd = knownEnd;
        this.file = file;
        this.mapping = mapping;
        this.unpin = unpin;
    }

    public Path file() {
        return file;
    }

    public ByteBuffer slice(long position, int length) {
        return mapping.slice(index(position), length);
    }

    /** Whether {@code position}, which was written before this was pinned, lies in this segment. */
    public boolean holds(long position) {
        return position >= base && position < knownEnd;
    }

    /** Everything from {@code position} to the segment's end, which may be nothing. */
    public ByteBuffer from(long position) {
        long length = Math.min(limit(), knownEnd) - position;
        return length > 0 ? slice(position, (int) length) : ByteBuffer.allocate(0);
    }

    /** Whether reading a range would not wait for the disk, as far as the system can tell. */
    public boolean isInMemory(long position, int length) {
        return mapping.slice(index(position), length).isLoaded();
    }

    /** The position of the file's end. Its entries end at or before it. */
    long limit() {
        return base + mapping.capacity();
    }

    /** Where {@code position} lies in the file. */
    public int index(long position) {
        return Math.toIntExact(position - base);
    }

    /** The error for an entry here that is not what was written. */
    public DamageException badEntry(long position) {
        return new DamageException(file, "the entry at position " + position + " fails its check");
    }

    /** Keeps it pinned past its close, until the result is run. */
    public Runnable keep() {
        checkState(keepers.getAndIncrement() > 0, "%s is no longer pinned", file);
        return this::close;
    }

    @Override
    public void close() {
        int left = keepers.decrementAndGet();
        checkState(left >= 0, "%s was unpinned twice", file);
        if (left == 0) {
            unpin.run();
        }
    }
}
