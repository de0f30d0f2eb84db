package dev.furrow.node;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.furrow.api.Names;
import dev.furrow.node.settings.SettingsFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A node's hold on its folder: a lock on {@code furrow.pid}. The lock, not the number, says whether the holder lives,
 * so a file that a killed process left is simply taken over.
 */
public final class NodeFolder implements Closeable {
    public static final String PID_FILE = "furrow.pid";

    /** Closing any channel of a file drops the whole process's lock on it, so a second one is never opened. */
    private static final Set<Path> HELD_HERE = ConcurrentHashMap.newKeySet();

    private final Path pidFile;
    private final FileChannel channel;

    private NodeFolder(Path pidFile, FileChannel channel) {
        this.pidFile = pidFile;
        this.channel = channel;
    }

    /** Creates the folder if need be, and writes this process's id. Changes nothing in a folder that it refuses. */
    static NodeFolder claim(Path folder) throws IOException {
        refuseForeign(folder);
        NodeFolder held = lock(Files.createDirectories(folder));
        try {
            byte[] pid = (ProcessHandle.current().pid() + "\n").getBytes(US_ASCII);
            held.channel.truncate(0).write(ByteBuffer.wrap(pid));
            return held;
        } catch (IOException e) {
            held.close();
            throw new IOException("cannot write " + held.pidFile + ": " + e.getMessage(), e);
        }
    }

    /** Fails as {@link #claim} would, and holds nothing. */
    public static void checkFree(Path folder) throws IOException {
        refuseForeign(folder);
        if (Files.exists(folder.resolve(PID_FILE))) {
            lock(folder).close();
        }
    }

    /** Whether a broker has stored anything in {@code folder}. The broker itself checks that the log is Furrow's. */
    public static boolean hasLog(Path folder) throws IOException {
        return Files.isDirectory(folder.resolve("log"))
                && !names(folder.resolve("log")).isEmpty();
    }

    /** Refuses {@code folder} if it has an entry that is neither {@code own} nor left there by a file system. */
    public static void refuseOthers(Path folder, Predicate<String> own) throws IOException {
        if (!Files.exists(folder)) {
            return;
        }
        if (!Files.isDirectory(folder)) {
            throw new IOException(folder + " is a file, not a folder: choose another --data");
        }
        Optional<String> foreign = names(folder).stream()
                .filter(own.or(Set.of("lost+found", ".DS_Store")::contains).negate())
                .findFirst();
        if (foreign.isPresent()) {
            throw new IOException("%s holds %s, which is not Furrow's: choose a new or empty folder with --data"
                    .formatted(folder, Names.quote(foreign.get())));
        }
    }

    private static void refuseForeign(Path folder) throws IOException {
        // Once a folder is a node's, what an operator leaves in it does not stop a restart.
        if (!Files.exists(folder.resolve(PID_FILE)) && !hasLog(folder)) {
            boolean configured = Files.exists(folder.resolve(SettingsFile.NAME));
            refuseOthers(
                    folder,
                    name -> name.startsWith("furrow.") || name.equals("log") || (configured && name.equals("state")));
        }
    }

    private static List<String> names(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        }
    }

    private static NodeFolder lock(Path folder) throws IOException {
        Path pidFile = folder.toRealPath().resolve(PID_FILE);
        if (!HELD_HERE.add(pidFile)) {
            throw inUse(folder, Long.toString(ProcessHandle.current().pid()));
        }
        try {
            FileChannel channel = FileChannel.open(pidFile, CREATE, READ, WRITE);
            if (channel.tryLock() == null) {
                channel.close();
                throw inUse(folder, Files.readString(pidFile, US_ASCII).strip());
            }
            return new NodeFolder(pidFile, channel);
        } catch (IOException e) {
            HELD_HERE.remove(pidFile);
            throw e;
        }
    }

    private static IOException inUse(Path folder, String pid) {
        return new IOException(folder + " is in use by process " + pid + ": stop it, or choose another --data");
    }

    /** Removes the file, so that nobody signals a process that has since been given the same id. */
    @Override
    public void close() throws IOException {
        try (channel) {
            Files.deleteIfExists(pidFile);
        } finally {
            HELD_HERE.remove(pidFile);
        }
    }
}
