package dev.furrow.broker.raft;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.store.DamageException;
import dev.furrow.store.FlushMode;
import dev.furrow.store.SealedFile;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Tells a power cut from a killed process. The file exists while the page cache may hold what this broker has
 * confirmed, and names the boot of the machine. Where the system gives no such name, every unclean stop counts as a
 * power cut.
 */
final class BootMark {
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

    private final Path folder;
    private final Path file;

    BootMark(Path folder) {
        this.folder = folder;
        file = folder.resolve("boot");
    }

    boolean showsPowerCut() throws IOException {
        try {
            byte[] boot = boot();
            return Files.exists(file) && (boot.length == 0 || !Arrays.equals(SealedFile.read(file), boot));
        } catch (DamageException e) {
            return true;
        }
    }

    /** Notes how this broker confirms from now on. Whatever it may have lost before must have been made good. */
    void begin(FlushMode mode) throws IOException {
        if (mode == FlushMode.ASYNC) {
            SealedFile.write(file, boot());
        } else {
            clear();
        }
    }

    /** Flushes Ratis's files, and removes the mark. The CommitLog must be flushed. */
    void clear() throws IOException {
        if (!Files.exists(file)) {
            return;
        }
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.toList()) {
                try (FileChannel channel = FileChannel.open(path)) {
                    channel.force(true);
                }
            }
        }
        Files.delete(file);
        SealedFile.syncFolder(folder);
    }

    private static byte[] boot() throws IOException {
        return (Files.isReadable(BOOT_ID) ? Files.readString(BOOT_ID).strip() : "").getBytes(UTF_8);
    }
}
