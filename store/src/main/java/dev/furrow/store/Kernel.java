package dev.furrow.store;

import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.jna.Function;
import com.sun.jna.LastErrorException;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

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

    private static final boolean NATIVE = link();

    private Kernel() {}

    /** Lengthens a file and gives it disk blocks, so that a store to a mapped page cannot fail for space. */
    static void reserve(Path file, long bytes) throws IOException {
        if (NATIVE) {
            int descriptor = open(file);
            try {
                C.fallocate(descriptor, 0, 0, bytes);
                return;
            } catch (LastErrorException e) {
                if (e.getErrorCode() != EOPNOTSUPP) {
                    throw new IOException(e.getMessage(), e);
                }
            } finally {
                C.close(descriptor);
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
        if (NATIVE) {
            int before = start % PAGE_BYTES;
            C.madvise(Native.getDirectBufferPointer(mapping).share(start - before), (long) before + length, advice);
        }
    }

    /** Gives flushed pages back to the system. They are read from the disk again if they are touched. */
    public static void release(Path file, MappedByteBuffer mapping, int start, int length) throws IOException {
        if (NATIVE) {
            advise(mapping, start, length, MADV_DONTNEED);
            int descriptor = open(file);
            C.fadvise(descriptor, start, length, POSIX_FADV_DONTNEED);
            C.close(descriptor);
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
            return C.open(file.toString(), O_RDWR | O_CLOEXEC);
        } catch (LastErrorException e) {
            throw new IOException("cannot open " + file + ": " + e.getMessage(), e);
        }
    }

    private static boolean link() {
        try {
            if (Platform.isLinux() && Platform.is64Bit()) {
                var unused = C.OPEN; // Finds them all, or fails.
                return true;
            }
        } catch (LinkageError e) {
            LoggerFactory.getLogger(Kernel.class).warn("Appends will be slower without JNA: {}", e.toString());
        }
        return false;
    }

    /**
     * The C library's functions, called by their addresses. JNA's cleaner thread runs until 30 s after the last library
     * and the last native memory that it has seen are freed. So the library is closed at once, and nothing here takes
     * such memory, as {@code Native.register} and a string argument would.
     */
    private static final class C {
        static final Function OPEN = find("open", Function.THROW_LAST_ERROR);
        static final Function CLOSE = find("close", Function.C_CONVENTION);
        static final Function FALLOCATE = find("fallocate", Function.THROW_LAST_ERROR);
        static final Function MADVISE = find("madvise", Function.C_CONVENTION);
        static final Function FADVISE = find("posix_fadvise", Function.C_CONVENTION);

        /** The address stays valid, since the JVM itself is linked with the C library. */
        private static Function find(String name, int flags) {
            try (NativeLibrary process = NativeLibrary.getProcess()) {
                return Function.getFunction(process.getFunction(name), flags);
            }
        }

        static int open(String path, int flags) {
            return OPEN.invokeInt(new Object[] {Native.toByteArray(path), flags});
        }

        static void close(int descriptor) {
            CLOSE.invokeVoid(new Object[] {descriptor});
        }

        static void fallocate(int descriptor, int mode, long start, long length) {
            FALLOCATE.invokeVoid(new Object[] {descriptor, mode, start, length});
        }

        static void madvise(Pointer start, long length, int advice) {
            MADVISE.invokeVoid(new Object[] {start, length, advice});
        }

        static void fadvise(int descriptor, long start, long length, int advice) {
            FADVISE.invokeVoid(new Object[] {descriptor, start, length, advice});
        }
    }
}
