package dev.furrow.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Gives long slices to threads that no message waits for. From Linux 6.12 on, a thread that wakes may take the core from
 * one with a longer slice. Their share of the time stays as it is.
 */
public final class Background {
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final int ATTRIBUTES_BYTES = 48;
    private static final long SCHED_FLAG_KEEP_POLICY = 8;
    private static final int CALLING_THREAD = 0;
    private static final Pattern LIBRARY_THREADS = Pattern.compile("C[12] CompilerThre|rocksdb:");

    private Background() {}

    /** Moves the calling thread, for good. */
    public static void enter() {
        moveThread(CALLING_THREAD);
    }

    /** Moves the JVM's compilers and RocksDB's threads. Only a process that is all Furrow's may do that. */
    public static void moveLibraryThreads() {
        if (!Libc.LINKED) {
            return;
        }
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path thread : threads) {
                if (LIBRARY_THREADS.matcher(name(thread)).lookingAt()) {
                    moveThread(Integer.parseInt(thread.getFileName().toString()));
                }
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(Background.class).debug("The threads cannot be listed", e);
        }
    }

    private static String name(Path thread) {
        try {
            return Files.readString(thread.resolve("comm"), ISO_8859_1);
        } catch (IOException e) {
            return ""; // It has just ended.
        }
    }

    private static void moveThread(int threadId) {
        if (Libc.LINKED) {
            // | size:4 | policy:4 | flags:8 | niceness:4 | priority:4 | slice:8 | unused:16 |
            ByteBuffer attributes = ByteBuffer.allocate(ATTRIBUTES_BYTES)
                    .order(ByteOrder.nativeOrder())
                    .putInt(ATTRIBUTES_BYTES)
                    .putInt(0)
                    .putLong(SCHED_FLAG_KEEP_POLICY)
                    .putInt(Libc.niceness())
                    .putInt(0)
                    .putLong(SLICE_NANOS);
            Libc.schedSetattr(threadId, attributes.array());
        }
    }
}
