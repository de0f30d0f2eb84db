package dev.furrow.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** One process's claim on a {@code log/} folder of a known format. A folder that it refuses is left untouched. */
public final class LogFolder implements Closeable {
    private static final String FORMAT_FILE = "format";
    private static final String LOCK_FILE = "lock";
    private static final String FORMAT = "furrow log 1";
    /** Closing any descriptor of a file drops the process's lock on it, so a second claim must not open it. */
    private static final Set<Path> CLAIMED = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel lock;

    private LogFolder(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    public static LogFolder claim(Path folder) throws IOException {
        Path path = Files.createDirectories(folder).toRealPath();
        checkFormat(path);
        LogFolder claim = lock(path);
        try {
            if (!Files.exists(path.resolve(FORMAT_FILE))) {
                SealedFile.write(path.resolve(FORMAT_FILE), FORMAT.getBytes(UTF_8));
                syncParents(Disk.LOCAL, path);
            }
            return claim;
        } catch (IOException e) {
            claim.close();
            throw e;
        }
    }

    /** Keeps writers out of a log that is only to be read. It creates nothing, and needs no right to write. */
    public static Closeable inspect(Path folder) throws IOException {
        Path path = folder.toRealPath();
        checkFormat(path);
        return Files.exists(path.resolve(LOCK_FILE)) ? lock(path, true) : () -> {};
    }

    /** Locks the folder with this real path, whatever it holds. */
    static LogFolder lock(Path path) throws IOException {
        return lock(path, false);
    }

    private static LogFolder lock(Path path, boolean shared) throws IOException {
        if (!CLAIMED.add(path)) {
            throw inUse(path);
        }
        LogFolder claim;
        try {
            Path file = path.resolve(LOCK_FILE);
            claim = new LogFolder(path, shared ? FileChannel.open(file) : Disk.LOCAL.open(file));
        } catch (IOException e) {
            CLAIMED.remove(path);
            throw e;
        }
        try {
            if (claim.lock.tryLock(0, Long.MAX_VALUE, shared) == null) {
                throw inUse(path);
            }
            return claim;
        } catch (IOException e) {
            claim.close();
            throw e;
        }
    }

    /** A confirmed message must not vanish with a folder that was itself never made durable. */
    static void syncParents(Disk disk, Path path) throws IOException {
        for (Path parent = path.getParent(); parent != null; parent = parent.getParent()) {
            if (Files.isWritable(parent) && Files.isReadable(parent)) {
                disk.syncFolder(parent);
            }
        }
    }

    /** Whether a folder has only what a new volume, or a start cut short before it wrote {@code mark}, leaves. */
    static boolean isUnused(Path path, String mark) throws IOException {
        Set<String> harmless = Set.of("lost+found", LOCK_FILE, mark + SealedFile.TEMPORARY_SUFFIX);
        try (Stream<Path> files = Files.list(path)) {
            return files.allMatch(found -> harmless.contains(String.valueOf(found.getFileName())));
        }
    }

    public Path path() {
        return path;
    }

    private static void checkFormat(Path path) throws IOException {
        Path file = path.resolve(FORMAT_FILE);
        if (Files.exists(file)) {
            String format = new String(SealedFile.read(file), UTF_8);
            if (!format.equals(FORMAT)) {
                throw new IOException(path + " has the format \"" + format + "\", and this version reads only \""
                        + FORMAT + "\": use the version of Furrow that wrote it");
            }
            return;
        }
        if (!isUnused(path, FORMAT_FILE)) {
            throw new IOException(path + " is not a Furrow log, since it has files but none named \"" + FORMAT_FILE
                    + "\": choose an empty data folder");
        }
    }

    private static IOException inUse(Path path) {
        return new IOException(path + " is in use by another broker or command: stop it, or choose another folder");
    }

    @Override
    public void close() throws IOException {
        try {
            lock.close();
        } finally {
            CLAIMED.remove(path);
        }
    }
}
