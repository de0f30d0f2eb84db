package dev.furrow.node.backup;

import com.google.common.collect.Lists;
import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.furrow.api.Catalog;
import dev.furrow.api.Names;
import dev.furrow.api.Placement;
import dev.furrow.node.Layout;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.SettingException;
import dev.furrow.node.settings.Settings;
import dev.furrow.node.settings.SettingsFile;
import dev.furrow.store.LogFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes one-broker shards out of a backup.
 *
 * <p>A restored catalog will hand out ids that the lost one had used, so a restored cluster gets a new id: name servers,
 * brokers and clients of the old one cannot mix with it. Only a shard other than the first, which just copies the
 * catalog, may return to the cluster that it came from.
 */
public final class Restore {
    /** One shard. Its {@code time} is that of its backup, or null if there was none, so that it starts empty. */
    public record Result(int shard, Path folder, @Nullable Instant time) {}

    private static final String COMMENT = "Written by 'furrow restore'. Add the rest of the broker's settings.";

    private final Path root;
    private final LongConsumer onBytes;

    /** {@code onBytes} is told of each part that has been copied. */
    public Restore(Path root, LongConsumer onBytes) {
        this.root = root;
        this.onBytes = onBytes;
    }

    /** Makes {@code target} the folder of a new cluster, in which {@code broker-N} holds shard N. */
    public List<Result> cluster(Path target) throws IOException {
        try (Closer locks = Closer.create()) {
            NavigableMap<Integer, Archive> archives = new TreeMap<>();
            Archive first = require(Placement.CATALOG_SHARD, locks);
            archives.put(first.shard(), first);
            for (Path folder : Archive.shardFolders(root)) {
                Archive archive = folder.equals(first.folder()) ? null : open(folder, locks);
                if (archive != null && archive.clusterId() != first.clusterId()) {
                    throw new IOException(folder + " is of another cluster than " + first.folder() + ": move it away");
                }
                if (archive != null) {
                    archives.put(archive.shard(), archive);
                }
            }
            return into(target, () -> build(archives, target));
        }
    }

    /** Makes {@code target} the folder of the broker {@code name}, which takes a lost shard's place in its cluster. */
    public Result shard(int shard, String name, Path target) throws IOException {
        if (shard == Placement.CATALOG_SHARD) {
            throw new SettingException("shard-1 cannot return to its cluster, whose catalog would go back in time:"
                    + " back up the other shards with --shard, and restore without --shard");
        }
        Names.check("broker", name);
        try (Closer locks = Closer.create()) {
            Archive archive = require(shard, locks);
            return into(target, () -> {
                Restoration broker = new Restoration(archive, name, target, onBytes);
                broker.join(archive.clusterId(), broker.catalog());
                writeSettings(target, name, shard);
                broker.publish();
                return new Result(shard, target, archive.time());
            });
        }
    }

    private List<Result> build(NavigableMap<Integer, Archive> archives, Path target) throws IOException {
        List<Restoration> brokers = new ArrayList<>();
        for (Archive archive : archives.values()) {
            String name = Layout.brokerName(archive.shard());
            brokers.add(new Restoration(archive, name, target.resolve(name), onBytes));
        }
        // A backup that stopped before it came to the first shard leaves the newest catalog with another.
        Catalog newest = Collections.max(
                Lists.transform(brokers, Restoration::catalog),
                Comparator.comparingLong(catalog -> catalog.stamp().getVersion()));
        long clusterId = new SecureRandom().nextLong() | 1;
        for (Restoration broker : brokers) {
            broker.join(clusterId, newest);
        }
        int shards = newest.topics().stream()
                .flatMap(topic -> topic.getShardsList().stream())
                .reduce(archives.lastKey(), Math::max);
        List<Result> results = new ArrayList<>();
        for (int shard = 1; shard <= shards; shard++) {
            Path folder = Files.createDirectories(target.resolve(Layout.brokerName(shard)));
            writeSettings(folder, Layout.brokerName(shard), shard);
            Archive archive = archives.get(shard);
            results.add(new Result(shard, folder, archive == null ? null : archive.time()));
        }
        for (Restoration broker : brokers) {
            broker.publish();
        }
        return results;
    }

    private Archive require(int shard, Closer locks) throws IOException {
        Path folder = root.resolve(Names.shard(shard));
        Archive archive = Files.isDirectory(folder) ? open(folder, locks) : null;
        if (archive == null || archive.shard() != shard) {
            throw new IOException("%s holds no complete backup of %s: name the folder that 'furrow backup' was given"
                    .formatted(root, Names.shard(shard)));
        }
        return archive;
    }

    private static @Nullable Archive open(Path folder, Closer locks) throws IOException {
        locks.register(LogFolder.inspect(folder));
        return Archive.read(folder);
    }

    private static void writeSettings(Path folder, String name, int shard) throws IOException {
        Settings settings = Settings.NONE
                .with(Setting.NAME, name)
                .with(Setting.SHARD, shard)
                .with(Setting.DATA, ".");
        new SettingsFile(folder.resolve(SettingsFile.NAME)).write(COMMENT, settings);
    }

    private interface Work<T> {
        T run() throws IOException;
    }

    /** Refuses a target that is not empty, and leaves it empty if {@code work} fails. */
    private static <T> T into(Path target, Work<T> work) throws IOException {
        List<Path> before = MoreFiles.listFiles(Files.createDirectories(target));
        if (!before.stream().allMatch(entry -> entry.endsWith("lost+found"))) {
            throw new IOException(target + " is not empty: restore into a new or empty folder");
        }
        try {
            return work.run();
        } catch (IOException | RuntimeException e) {
            for (Path entry : MoreFiles.listFiles(target)) {
                if (!before.contains(entry)) {
                    MoreFiles.deleteRecursively(entry, RecursiveDeleteOption.ALLOW_INSECURE);
                }
            }
            throw e;
        }
    }
}
