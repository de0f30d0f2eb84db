package dev.furrow.node.inspect;

import com.google.common.io.MoreFiles;
import dev.furrow.node.backup.Archive;
import dev.furrow.store.LogFolder;
import dev.furrow.store.log.StoredLog;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A stopped broker's log, or one shard's backup. No broker or backup can change it until this is closed. */
final class OfflineLog implements Closeable {
    final Path folder;
    final StoredLog stored;
    final boolean isBackup;
    private final Closeable lock;

    private OfflineLog(Path folder, Closeable lock) throws IOException {
        this.folder = folder.toAbsolutePath().normalize();
        this.lock = lock;
        Archive archive = Archive.read(folder);
        isBackup = archive != null;
        if (archive == null && Archive.isShardFolder(String.valueOf(this.folder.getFileName()))) {
            throw new IOException(folder + " holds no complete backup: run 'furrow backup' again");
        }
        stored = archive != null ? archive.log() : StoredLog.of(this.folder);
    }

    /** Opens the one log that {@link #find} finds. */
    static OfflineLog open(Path given) throws IOException {
        return open(given, false);
    }

    /** As {@link #open}, in order to change it. */
    static OfflineLog claim(Path given) throws IOException {
        return open(given, true);
    }

    private static OfflineLog open(Path given, boolean alone) throws IOException {
        List<Path> found = find(given);
        if (found.size() > 1) {
            throw new IOException(given + " holds " + found.size() + " logs: name one, such as " + found.get(0));
        }
        Closeable lock = alone ? LogFolder.claim(found.get(0)) : LogFolder.inspect(found.get(0));
        try {
            return new OfflineLog(found.get(0), lock);
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /** The logs of a log's or a broker's folder, or of a cluster's or a backup's, which has one of those for each. */
    static List<Path> find(Path given) throws IOException {
        if (!Files.isDirectory(given)) {
            throw new IOException(given + " is no folder: name that of a broker or a backup");
        }
        List<Path> found = logIn(given).toList();
        if (found.isEmpty()) {
            found = MoreFiles.listFiles(given).stream()
                    .flatMap(OfflineLog::logIn)
                    .sorted()
                    .toList();
        }
        if (found.isEmpty()) {
            throw new IOException(given + " holds no Furrow log: name the folder of a broker or a backup");
        }
        return found;
    }

    private static Stream<Path> logIn(Path folder) {
        return Stream.of(folder, folder.resolve("log"))
                .filter(it -> Files.isRegularFile(it.resolve("format")))
                .limit(1);
    }

    /** Whether other brokers have the same log, and so can repair this one. */
    boolean isReplica() {
        return Files.exists(folder.resolve("raft"));
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
