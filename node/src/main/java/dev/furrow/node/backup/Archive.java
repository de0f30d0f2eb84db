package dev.furrow.node.backup;

import dev.furrow.broker.copy.Bases;
import dev.furrow.broker.copy.Refs;
import dev.furrow.broker.v1.BackupPoint;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.StoredLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One shard's complete backup: a folder {@code shard-N} of segments that never change, and the file {@code backup},
 * which holds the base and names the last entry. Replacing that file is what completes a backup.
 */
public record Archive(
        Path folder,
        int shard,
        long clusterId,
        EntryRef last,
        @Nullable Base base,
        Instant time) {
    static final String FILE = "backup";

    private static final Pattern FOLDER = Pattern.compile("shard-[1-9]\\d{0,8}");

    /** Null if {@code folder} holds no complete backup. */
    public static @Nullable Archive read(Path folder) throws IOException {
        BackupPoint point = readPoint(folder.resolve(FILE));
        return point == null
                ? null
                : new Archive(
                        folder,
                        point.getShard(),
                        point.getClusterId(),
                        Refs.decode(point.getEntry()),
                        Bases.decode(point.getBase()),
                        Instant.ofEpochMilli(point.getTimeMillis()));
    }

    static @Nullable BackupPoint readPoint(Path file) throws IOException {
        return Files.exists(file) ? BackupPoint.parseFrom(SealedFile.read(file)) : null;
    }

    public static boolean isShardFolder(String name) {
        return FOLDER.matcher(name).matches();
    }

    /** The folders of shards in a backup's folder, complete or not. */
    static List<Path> shardFolders(Path root) throws IOException {
        try (Stream<Path> entries = Files.list(root)) {
            return entries.filter(entry -> isShardFolder(String.valueOf(entry.getFileName())))
                    .sorted()
                    .toList();
        }
    }

    public StoredLog log() throws IOException {
        return StoredLog.upTo(last, base, folder);
    }
}
