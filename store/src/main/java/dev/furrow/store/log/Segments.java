package dev.furrow.store.log;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.furrow.store.DamageException;
import dev.furrow.store.SealedFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * The segment files of a log, each named by the position of its first entry, and a bounded cache of their mappings.
 * Any thread may pin; only the appender creates and deletes.
 *
 * <p>Invariants: a segment holds the positions up to the next one's base, and no entry spans two. A mapping is released
 * only when the cache and every pin have let go of it.
 */
final class Segments implements Closeable {
    private static final String SUFFIX = ".log";
    private static final int NAME_DIGITS = 20;
    private static final int CACHED_MAPPINGS = 32;

    private final Path folder;
    private final NavigableSet<Long> bases = new TreeSet<>();
    private final Map<Long, Mapping> cache = new LinkedHashMap<>(2 * CACHED_MAPPINGS, 0.75f, true);
    private boolean closed;

    /** What {@link #forEach} does with each segment's part of a range. */
    interface RangeAction {
        void run(Segment segment, int start, int length) throws IOException;
    }

    Segments(Path folder) throws IOException {
        this.folder = folder;
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "[0-9]".repeat(NAME_DIGITS) + SUFFIX)) {
            for (Path file : files) {
                bases.add(Long.parseLong(String.valueOf(file.getFileName()), 0, NAME_DIGITS, 10));
            }
        }
    }

    /** Checks that the files leave no hole before {@code end}. */
    synchronized void checkCover(long end) throws IOException {
        long covered = 0;
        Path last = file(0);
        for (long base : bases.headSet(end, false)) {
            if (base > covered) {
                break;
            }
            last = file(base);
            covered = base + Files.size(last);
        }
        if (covered < end) {
            throw new DamageException(
                    last,
                    "it is cut short or a segment is missing: position " + covered + " of " + end + " is in no file");
        }
    }

    synchronized boolean isEmpty() {
        return bases.isEmpty();
    }

    /** Whether {@link #pin} would find a segment for {@code position}. */
    synchronized boolean covers(long position) {
        return bases.floor(position) != null;
    }

    /** Pins the segment in which {@code position} lies, or at whose end it lies. */
    synchronized Segment pin(long position) throws IOException {
        Long base = bases.floor(position);
        if (closed || base == null) {
            throw new IOException("position " + position + " of " + folder + " is not open");
        }
        Mapping mapping = cache.get(base);
        if (mapping == null) {
            mapping = new Mapping(file(base));
            cache.put(base, mapping);
            if (cache.size() > CACHED_MAPPINGS) {
                Iterator<Mapping> eldest = cache.values().iterator();
                eldest.next().run();
                eldest.remove();
            }
        }
        mapping.users++;
        return new Segment(base, baseAfter(base), mapping.file, mapping.bytes, mapping);
    }

    void forEach(long from, long to, RangeAction action) throws IOException {
        for (long at = from; at < to; ) {
            try (Segment segment = pin(at)) {
                long end = Math.min(to, segment.knownEnd);
                action.run(segment, segment.index(at), (int) (end - at));
                at = end;
            }
        }
    }

    /** Starts a segment at {@code base}, in place of an empty one that starts there. Its name is not yet durable. */
    void create(long base, int bytes) throws IOException {
        // It gets its name only once it has its blocks, so a crash leaves no segment without them.
        Path next = Files.write(folder.resolve("next.tmp"), new byte[0]);
        try {
            Kernel.reserve(next, bytes);
            synchronized (this) {
                Files.move(next, file(base), ATOMIC_MOVE);
                forget(base);
                bases.add(base);
            }
        } finally {
            Files.deleteIfExists(next);
        }
    }

    /** Durably deletes the segments that start at or after {@code position}. */
    synchronized void deleteFrom(long position) throws IOException {
        for (long base : List.copyOf(bases.tailSet(position, true).descendingSet())) {
            forget(base);
            Files.delete(file(base));
        }
        syncNames();
    }

    void syncNames() throws IOException {
        SealedFile.syncFolder(folder);
    }

    private long baseAfter(long position) {
        Long next = bases.higher(position);
        return next == null ? Long.MAX_VALUE : next;
    }

    private void forget(long base) {
        bases.remove(base);
        Mapping mapping = cache.remove(base);
        if (mapping != null) {
            mapping.run();
        }
    }

    private Path file(long base) {
        return folder.resolve(String.format(Locale.ROOT, "%0" + NAME_DIGITS + "d" + SUFFIX, base));
    }

    @Override
    public synchronized void close() {
        closed = true;
        cache.values().forEach(Mapping::run);
        cache.clear();
    }

    /** A mapping and its count of users, of which the cache is the first. Running it lets go of one use. */
    private final class Mapping implements Runnable {
        final Path file;
        final MappedByteBuffer bytes;
        int users = 1;

        Mapping(Path file) throws IOException {
            this.file = file;
            try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
                bytes = channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size());
            }
        }

        @Override
        public void run() {
            synchronized (Segments.this) {
                if (--users == 0) {
                    Kernel.unmap(bytes);
                }
            }
        }
    }
}
