package dev.furrow.store;

import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.jna.LastErrorException;
import com.sun.jna.Native;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** What the log asks of the operating system that Java 17 has no call for. Only speed depends on Linux. */
public final class Kernel {
    private static final int O_RDWR = 2;
    private static final int O_CLOEXEC = 0x80000;
    private static final int EOPNOTSUPP = 95;

    private static final int MADV_NORMAL = 0;
    private static final int MADV_RANDOM = 1;
    private static final int MADV_WILLNEED = 3;

    private static final int MADV_DONTNEED = 4;
    private static final int MADV_HUGEPAGE = 14;
    private static final int MADV_NOHUGEPAGE = 15;
    private static final int MADV_POPULATE_READ = 22;
    private static final int MADV_POPULATE_WRITE = 23;
    /** A multiple of every size of page. */
    private static final int PAGE_BYTES = 64 << 10;

    private static final int POSIX_FADV_DONTNEED = 4;

    private Kernel() {}

    /** Lengthens a file and gives it disk blocks, so that a store to a mapped page cannot fail for space. */
    static void reserve(Path file, long bytes) throws IOException {
        if (Libc.LINKED) {
            int descriptor = open(file);
            try {
                Libc.fallocate(descriptor, 0, 0, bytes);
                return;
            } catch (LastErrorException e) {
                if (e.getErrorCode() != EOPNOTSUPP) {
                    throw new IOException(e.getMessage(), e);
                }
            } finally {
                Libc.close(descriptor);
            }
        }
        try (FileChannel channel = FileChannel.open(file, WRITE)) {
            ByteBuffer zeros = ByteBuffer.allocate(64 << 10);
            for (long at = channel.size(); at < bytes; ) {
                at += channel.write(zeros.clear().limit((int) Math.min(bytes - at, zeros.capacity())), at);
            }
        }
    }

    /** Asks for 2 MiB pages, which are far cheaper to fault in, and dearer to flush when little has changed. */
    public static void preferHugePages(MappedByteBuffer mapping, int start, int length) {
        advise(mapping, start, length, MADV_HUGEPAGE);
    }

    /** Brings pages into memory, so that a store does not wait for them. */
    public static void populate(MappedByteBuffer mapping, int start, int length) {
        advise(mapping, start, length, MADV_POPULATE_READ);
    }

    /** Brings pages into memory in the smallest size, and has the next flush write them as they are. */
    public static void dirtySmallPages(MappedByteBuffer mapping, int start, int length) {
        // Without WILLNEED, those of a recycled file would be read from the disk one by one.
        for (int advice : new int[] {MADV_NOHUGEPAGE, MADV_RANDOM, MADV_WILLNEED, MADV_POPULATE_WRITE, MADV_NORMAL}) {
            advise(mapping, start, length, advice);
        }
    }

    private static void advise(MappedByteBuffer mapping, int start, int length, int advice) {
        if (Libc.LINKED) {
            int before = start % PAGE_BYTES;
            Libc.madvise(Native.getDirectBufferPointer(mapping).share(start - before), (long) before + length, advice);
        }
    }

    /**
     * Takes pages out of the mapping. They stay cached, and changed if they were. A flush would otherwise interrupt every
     * other core once for each, to protect it from writes.
     */
    public static void detach(MappedByteBuffer mapping, int start, int length) {
        advise(mapping, start, length, MADV_DONTNEED);
    }

    /** Gives flushed pages back to the system. They are read from the disk again if they are touched. */
    public static void release(Path file, MappedByteBuffer mapping, int start, int length) throws IOException {
        if (Libc.LINKED) {
            detach(mapping, start, length);
            int descriptor = open(file);
            Libc.fadvise(descriptor, start, length, POSIX_FADV_DONTNEED);
            Libc.close(descriptor);
        }
    }

    /** Ends a mapping now, not at some later collection. Any use of it afterwards crashes the JVM. */
    public static void unmap(MappedByteBuffer mapping) {
        try {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), mapping);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JVM cannot unmap a file", e);
        }
    }

    private static int open(Path file) throws IOException {
        try {
            return Libc.open(file.toString(), O_RDWR | O_CLOEXEC);
        } catch (LastErrorException e) {
            throw new IOException("cannot open " + file + ": " + e.getMessage(), e);
        }
    }
}
