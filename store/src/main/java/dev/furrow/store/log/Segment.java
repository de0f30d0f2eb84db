package dev.furrow.store.log;

import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.file.Path;

/** One use of a mapped segment file. The mapping, and every slice of it, is valid until this is closed. */
public final class Segment implements AutoCloseable {
    /** The position of the file's first byte. */
    final long base;

    /** Where the next segment started when this one was pinned, or the largest value if there was none. */
    final long knownEnd;

    final Path file;
    final MappedByteBuffer mapping;
    private final Runnable unpin;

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

    /** Everything from {@code position} to the end of the file. */
    public ByteBuffer from(long position) {
        return slice(position, (int) (limit() - position));
    }

    /** The position of the file's end. The next segment starts at or before it. */
    long limit() {
        return base + mapping.capacity();
    }

    /** Where {@code position} lies in the file. */
    public int index(long position) {
        return Math.toIntExact(position - base);
    }

    @Override
    public void close() {
        unpin.run();
    }
}
