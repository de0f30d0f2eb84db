package dev.furrow.store.log;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import dev.furrow.store.DamageException;
import dev.furrow.store.Disk;
import dev.furrow.store.ExtraFolders;
import dev.furrow.store.Kernel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The files of a log that nobody has open, read as they lie. Unlike a {@link CommitLog} it changes nothing, and goes on
 * past damage.
 */
public final class StoredLog {
    /** A file that is not what was written, and the positions that it costs. A file beside the segments costs none. */
    public record Damage(Path file, long from, long to, String what) {}

    /** Takes what a scan finds, in the order of the log. */
    public interface Visitor {
        /** The buffer is valid during the call. Returns whether to go on. */
        boolean entry(ByteBuffer entry, Path file) throws IOException;

        void damage(Damage damage) throws IOException;
    }

    private final Path folder;
    private final NavigableMap<Long, SegmentFile> files = new TreeMap<>();
    private final List<Damage> damage;
    private final @Nullable Base base;
    private final ImmutableRangeSet<Long> freed;
    /** The entries that other files name, and so the log must hold. */
    private final List<EntryRef> named = new ArrayList<>();
    /** A bad entry before this is damage, and one from here on is a torn tail. */
    private final long promised;
    /** Without a mark, a bad entry is damage if an intact one comes after it. */
    private final boolean markLost;

    private StoredLog(
            Path folder,
            List<SegmentFile> found,
            @Nullable Base base,
            @Nullable EntryRef flushed,
            List<Damage> damage) {
        this.folder = folder;
        this.base = base;
        this.damage = damage;
        freed = Base.freedBy(base);
        for (SegmentFile file : found) {
            SegmentFile twin = files.putIfAbsent(file.base, file);
            if (twin != null) {
                damage.add(new Damage(file.path, 0, 0, twin.path + " starts at the same position"));
            }
        }
        if (base != null) {
            named.add(base.entry());
        }
        if (flushed != null) {
            named.add(flushed);
        }
        promised = named.stream().mapToLong(EntryRef::end).max().orElse(0);
        markLost = flushed == null;
    }

    /** A broker's log, with the extra folders that it names. */
    public static StoredLog of(Path folder) throws IOException {
        List<Damage> damage = new ArrayList<>();
        List<SegmentFile> files = SegmentFile.list(folder, SegmentFile.IN_USE);
        for (Path extra : ExtraFolders.of(folder)) {
            files.addAll(SegmentFile.list(extra, SegmentFile.IN_USE));
        }
        Base base = null;
        try {
            base = Base.read(folder);
        } catch (DamageException e) {
            damage.add(new Damage(baseFile(folder), 0, 0, "its checksum is wrong"));
        }
        EntryRef flushed = readMark(markFile(folder));
        if (flushed == null && !files.isEmpty()) {
            damage.add(new Damage(markFile(folder), 0, 0, "it no longer says how much of the log was flushed"));
        }
        return new StoredLog(folder, files, base, flushed, damage);
    }

    /** The segments in {@code folder} that lead up to {@code last}. */
    public static StoredLog upTo(EntryRef last, @Nullable Base base, Path folder) throws IOException {
        List<SegmentFile> files = SegmentFile.list(folder, SegmentFile.IN_USE);
        files.removeIf(file -> file.base >= last.end());
        return new StoredLog(folder, files, base, last, new ArrayList<>());
    }

    /** Each segment in {@code folder}, with the positions that its whole file could hold. */
    public static Map<Path, Range<Long>> segmentsIn(Path folder) throws IOException {
        return SegmentFile.list(folder, SegmentFile.IN_USE).stream()
                .collect(toMap(file -> file.path, file -> Range.closedOpen(file.base, file.base + file.bytes)));
    }

    public static Path segmentFile(Path folder, long position) {
        return folder.resolve(SegmentFile.name(position, SegmentFile.IN_USE));
    }

    public static Path baseFile(Path folder) {
        return folder.resolve(Base.FILE);
    }

    public static Path markFile(Path folder) {
        return folder.resolve(FlushMark.FILE);
    }

    /** Says that the log in {@code folder} was flushed up to {@code last}. It is then cut at the next bad entry. */
    public static void mark(Path folder, EntryRef last) throws IOException {
        try (FlushMark mark = new FlushMark(Disk.LOCAL, markFile(folder))) {
            mark.reset(last);
        }
    }

    private static @Nullable EntryRef readMark(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            return FlushMark.read(channel);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    public @Nullable Base base() {
        return base;
    }

    /** The segments that start at or after {@code position}. */
    public List<Path> segmentsFrom(long position) {
        return files.tailMap(position).values().stream().map(file -> file.path).toList();
    }

    /** The segments that may hold something of the positions from {@code from} up to {@code to}. */
    public List<Path> segmentsOver(long from, long to) {
        return files.subMap(start(from), to).values().stream()
                .map(file -> file.path)
                .toList();
    }

    /** Visits the kept entries and the damage, from the start of the segment in which {@code from} lies. */
    public void scan(long from, Visitor visitor) throws IOException {
        for (Damage found : damage) {
            visitor.damage(found);
        }
        Chain chain = new Chain(freed, EntryRef.NONE);
        if (start(from) > 0) {
            chain.skipTo(start(from));
        }
        try (Reader reader = new Reader()) {
            while (true) {
                long at = chain.next();
                ByteBuffer bytes = reader.from(at);
                EntryRef entry = chain.take(bytes);
                if (entry != null) {
                    if (named.stream().anyMatch(it -> it.length() > 0 && contradicts(it, entry))) {
                        visitor.damage(new Damage(
                                fileAt(at),
                                at,
                                entry.end(),
                                "the entry at position " + at + " is not the one that the mark or the base names"));
                    } else if (!visitor.entry(bytes.limit(entry.length()), fileAt(at))) {
                        return;
                    }
                    continue;
                }
                long next = reader.nextIntact(at, markLost ? Long.MAX_VALUE : promised);
                if (next == Long.MAX_VALUE && at >= promised) {
                    return;
                }
                long to = next == Long.MAX_VALUE ? promised : next;
                visitor.damage(new Damage(fileAt(at), at, to, explain(at, to, bytes)));
                chain.skipTo(to);
            }
        }
    }

    private static boolean contradicts(EntryRef named, EntryRef found) {
        return found.position() < named.end() && named.end() <= found.end() && !named.equals(found);
    }

    private static String explain(long from, long to, ByteBuffer bytes) {
        if (from == to) {
            return "the entry at position " + from + " does not follow the one before";
        }
        String what = bytes.hasRemaining()
                ? "the entry at position " + from + " fails its check"
                : "it is cut short or a segment is missing: position " + from + " is in no file";
        return what + ", and nothing is intact before position " + to;
    }

    private long start(long position) {
        return requireNonNullElse(files.floorKey(position), 0L);
    }

    private Path fileAt(long position) {
        Map.Entry<Long, SegmentFile> file = files.floorEntry(position);
        return file == null ? folder : file.getValue().path;
    }

    /** Keeps one segment mapped. */
    private final class Reader implements AutoCloseable {
        private @Nullable MappedByteBuffer mapping;
        private long mappedBase = -1;

        /** Everything from {@code position} to the end of its segment, which may be nothing. */
        ByteBuffer from(long position) throws IOException {
            Map.Entry<Long, SegmentFile> floor = files.floorEntry(position);
            if (floor == null || position - floor.getKey() >= floor.getValue().bytes) {
                return ByteBuffer.allocate(0);
            }
            SegmentFile file = floor.getValue();
            if (mapping == null || mappedBase != file.base) {
                close();
                try (FileChannel channel = FileChannel.open(file.path)) {
                    mapping = channel.map(READ_ONLY, 0, Math.min(file.bytes, baseAfter(position) - file.base));
                }
                mappedBase = file.base;
            }
            int index = (int) (position - file.base);
            return mapping.slice(index, mapping.capacity() - index);
        }

        /** Where the first intact, kept entry from {@code from} on starts; the largest value if none before {@code to}. */
        long nextIntact(long from, long to) throws IOException {
            for (long start = from; start < to; start = baseAfter(start)) {
                ByteBuffer bytes = from(start);
                for (int i = 0; i < bytes.limit() && start + i < to; i++) {
                    if (Entry.startsAt(bytes, i, start + i)
                            && !freed.contains(start + i)
                            && Entry.check(bytes.slice(i, bytes.limit() - i), start + i) != null) {
                        return start + i;
                    }
                }
            }
            return Long.MAX_VALUE;
        }

        private long baseAfter(long position) {
            return requireNonNullElse(files.higherKey(position), Long.MAX_VALUE);
        }

        @Override
        public void close() {
            if (mapping != null) {
                Kernel.unmap(mapping);
                mapping = null;
            }
        }
    }
}
