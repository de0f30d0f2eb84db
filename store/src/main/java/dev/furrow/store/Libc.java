package dev.furrow.store;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import org.slf4j.LoggerFactory;

/**
 * The C library's functions, called by their addresses. JNA's cleaner thread runs until 30 s after the last library and
 * the last native memory that it has seen are freed. So the library is closed at once, and nothing here takes such
 * memory, as {@code Native.register} and a string argument would.
 */
final class Libc {
    /** Whether any of the rest may be called. */
    static final boolean LINKED = link();

    private Libc() {}

    static int open(String path, int flags) {
        return Functions.OPEN.invokeInt(new Object[] {Native.toByteArray(path), flags});
    }

    static void close(int descriptor) {
        Functions.CLOSE.invokeVoid(new Object[] {descriptor});
    }

    static void fallocate(int descriptor, int mode, long start, long length) {
        Functions.FALLOCATE.invokeVoid(new Object[] {descriptor, mode, start, length});
    }

    static void madvise(Pointer start, long length, int advice) {
        Functions.MADVISE.invokeVoid(new Object[] {start, length, advice});
    }

    static void fadvise(int descriptor, long start, long length, int advice) {
        Functions.FADVISE.invokeVoid(new Object[] {descriptor, start, length, advice});
    }

    /** That of the process's first thread. */
    static int niceness() {
        return Functions.GETPRIORITY.invokeInt(
                new Object[] {0, (int) ProcessHandle.current().pid()});
    }

    /** Few C libraries wrap this call. Its number is known here for x86 and ARM, and elsewhere nothing is done. */
    static void schedSetattr(int threadId, byte[] attributes) {
        if (Platform.isIntel() || Platform.isARM()) {
            long number = Platform.isIntel() ? 314 : 274;
            Functions.SYSCALL.invokeVoid(new Object[] {number, (long) threadId, attributes, 0L});
        }
    }

    private static boolean link() {
        try {
            if (Platform.isLinux() && Platform.is64Bit()) {
                var unused = Functions.OPEN; // Finds them all, or fails.
                return true;
            }
        } catch (LinkageError e) {
            LoggerFactory.getLogger(Libc.class).warn("Appends will be slower without JNA: {}", e.toString());
        }
        return false;
    }

    private static final class Functions {
        static final Function OPEN = find("open", Function.THROW_LAST_ERROR);
        static final Function CLOSE = find("close", Function.C_CONVENTION);
        static final Function FALLOCATE = find("fallocate", Function.THROW_LAST_ERROR);
        static final Function MADVISE = find("madvise", Function.C_CONVENTION);
        static final Function FADVISE = find("posix_fadvise", Function.C_CONVENTION);
        static final Function GETPRIORITY = find("getpriority", Function.C_CONVENTION);
        static final Function SYSCALL = find("syscall", Function.C_CONVENTION);

        /** The address stays valid, since the JVM itself is linked with the C library. */
        private static Function find(String name, int flags) {
            try (NativeLibrary process = NativeLibrary.getProcess()) {
                return Function.getFunction(process.getFunction(name), flags);
            }
        }
    }
}
