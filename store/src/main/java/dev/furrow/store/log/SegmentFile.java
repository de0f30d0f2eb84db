package dev.furrow.store.log;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.channels.FileChannel.MapMode.READ_WRITE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.furrow.store.Disk;
import dev.furrow.store.Kernel;
import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A segment's file and its mapping. {@link Segments} guards it while it is in the log, and then {@link Space}. */
final class SegmentFile {
    static final String IN_USE = ".log";
    static final String SPARE = ".spare";
    private static final int NAME_DIGITS = 20;

    final Path path;
    final long base;
    long bytes;

    /** Where its entries end, or the largest value while it is the last. */
    long end = Long.MAX_VALUE;

    int pins;
    private @Nullable MappedByteBuffer mapping;

    SegmentFile(Path path, long base, long bytes) {
        this.path = path;
        this.base = base;
        this.bytes = bytes;
    }

    static List<SegmentFile> list(Path folder, String suffix) throws IOException {
        List<SegmentFile> found = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "[0-9]".repeat(NAME_DIGITS) + suffix)) {
            for (Path file : files) {
                long base = Long.parseLong(String.valueOf(file.getFileName()), 0, NAME_DIGITS, 10);
                found.add(new SegmentFile(file, base, Files.size(file)));
            }
        }
        found.sort(Comparator.comparingLong(file -> file.base));
        return found;
    }

    static String name(long base, String suffix) {
        return String.format(Locale.ROOT, "%0" + NAME_DIGITS + "d", base) + suffix;
    }

    Path folder() {
        return path.resolveSibling("");
    }

    /** Hands the file on under another name, with its mapping, so that its pages need not be faulted in again. */
    SegmentFile rename(Disk disk, long newBase, String suffix) throws IOException {
        SegmentFile renamed = new SegmentFile(path.resolveSibling(name(newBase, suffix)), newBase, bytes);
        disk.move(path, renamed.path);
        renamed.mapping = mapping;
        mapping = null;
        return renamed;
    }

    MappedByteBuffer map() throws IOException {
        if (mapping == null) {
            // A volume that has turned read-only can still be read.
            boolean writable = Files.isWritable(path);
            try (FileChannel channel = writable ? FileChannel.open(path, READ, WRITE) : FileChannel.open(path, READ)) {
                mapping = channel.map(writable ? READ_WRITE : READ_ONLY, 0, channel.size());
            }
        }
        // The file may have been shortened since.
        return mapping.capacity() > bytes ? mapping.slice(0, (int) bytes) : mapping;
    }

    void unmap() {
        if (mapping != null) {
            Kernel.unmap(mapping);
            mapping = null;
        }
    }
}
