package dev.furrow.store.queue;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.furrow.store.DamageException;
import dev.furrow.store.log.CommitLog;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.rocksdb.CompressionType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The derived state in RocksDB. The key {@code | 0 |} holds the {@link Checkpoint}, and {@code | 1 | topic id:4 |
 * queue:4 | last offset:8 |} an {@link IndexPage}.
 *
 * <p>Invariant: the pages are exactly those up to the checkpoint, since both are written in one batch. Nothing here is
 * synced: after a power cut RocksDB comes back at an earlier batch, and the log supplies the rest.
 */
final class StateCache implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(StateCache.class);
    private static final byte[] CHECKPOINT_KEY = {0};
    private static final byte PAGE = 1;
    private static final int QUEUE_KEY_BYTES = 9;
    private static final int ITEMS_PER_PAGE = 128;
    /** Left in the folder when a read finds damage, so that the next start rebuilds it. */
    private static final String DAMAGED_FILE = "damaged";

    record QueuePage(int topicId, int queue, IndexPage page) {}

    record IndexChanges(List<QueuePage> pages, List<Integer> droppedTopics) {}

    private final Path folder;
    private final Options options;
    private final RocksDB database;

    private StateCache(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        options = new Options()
                .setCreateIfMissing(true)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setWriteBufferSize(16 << 20)
                .setMaxOpenFiles(128)
                .setAllowFAllocate(false)
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setKeepLogFileNum(2)
                .setStatsDumpPeriodSec(0)
                .setStatsPersistPeriodSec(0);
        try {
            database = RocksDB.open(options, folder.toString());
        } catch (RocksDBException e) {
            options.close();
            throw new IOException("cannot open " + folder + ": " + e.getMessage(), e);
        }
    }

    /** Opens the cache in {@code folder}, or starts it afresh unless it is sound and reflects {@code log}. */
    static StateCache open(Path folder, CommitLog log) throws IOException {
        loadLibrary();
        try {
            StateCache cache = new StateCache(folder);
            try {
                cache.check(log);
                return cache;
            } catch (IOException e) {
                cache.close();
                throw e;
            }
        } catch (IOException e) {
            LOG.warn("Rebuilding the state from the log: {}", e.getMessage());
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
            return new StateCache(folder);
        }
    }

    /** RocksDB would leave its unpacked library in the temporary folder whenever the process is killed. */
    private static synchronized void loadLibrary() throws IOException {
        if (RocksDB.rocksdbVersion() == null) {
            Path scratch = Files.createTempDirectory("furrow-rocksdb");
            try {
                NativeLibraryLoader.getInstance().loadLibrary(scratch.toString());
                RocksDB.loadLibrary();
            } finally {
                MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        }
    }

    private void check(CommitLog log) throws IOException {
        if (Files.exists(folder.resolve(DAMAGED_FILE))) {
            throw new DamageException(folder, "a read of it failed before this start");
        }
        if (!log.holds(checkpoint().entry())) {
            throw new IOException(folder + " reflects an entry that the log does not hold");
        }
    }

    Checkpoint checkpoint() throws IOException {
        try {
            byte[] encoded = database.get(CHECKPOINT_KEY);
            if (encoded == null) {
                try (RocksIterator keys = database.newIterator()) {
                    keys.seekToFirst();
                    if (!keys.isValid()) {
                        return Checkpoint.empty();
                    }
                }
            }
            if (encoded == null || !Checkpoint.isReadable(encoded)) {
                throw new IOException(folder + " has no checkpoint that this version reads");
            }
            return Checkpoint.decode(encoded);
        } catch (RocksDBException e) {
            throw damaged(String.valueOf(e.getMessage()));
        }
    }

    /** The page that holds {@code offset}, which a checkpoint must have covered. */
    IndexPage page(int topicId, int queue, long offset) throws IOException {
        byte[] key = pageKey(topicId, queue, offset);
        try (RocksIterator pages = database.newIterator()) {
            pages.seek(key);
            pages.status();
            if (pages.isValid() && Arrays.equals(pages.key(), 0, QUEUE_KEY_BYTES, key, 0, QUEUE_KEY_BYTES)) {
                IndexPage page = new IndexPage(pages.value());
                if (page.firstOffset() <= offset) {
                    return page;
                }
            }
            throw damaged("it lacks offset " + offset + " of queue " + queue + " of topic " + topicId);
        } catch (RocksDBException e) {
            throw damaged(String.valueOf(e.getMessage()));
        }
    }

    void write(Checkpoint checkpoint, IndexChanges changes) throws IOException {
        try (WriteBatch batch = new WriteBatch();
                WriteOptions unsynced = new WriteOptions()) {
            for (QueuePage sealed : changes.pages) {
                for (int from = 0; from < sealed.page.size(); from += ITEMS_PER_PAGE) {
                    int to = Math.min(from + ITEMS_PER_PAGE, sealed.page.size());
                    long lastOffset = sealed.page.item(to - 1).endOffset() - 1;
                    batch.put(pageKey(sealed.topicId, sealed.queue, lastOffset), sealed.page.encode(from, to));
                }
            }
            for (int topicId : changes.droppedTopics) {
                batch.deleteRange(pageKey(topicId, 0, 0), pageKey(topicId + 1, 0, 0));
            }
            batch.put(CHECKPOINT_KEY, checkpoint.encode());
            database.write(unsynced, batch);
        } catch (RocksDBException e) {
            throw new IOException("cannot write to " + folder + ": " + e.getMessage(), e);
        }
    }

    private DamageException damaged(String what) throws IOException {
        Files.write(folder.resolve(DAMAGED_FILE), new byte[0]);
        return new DamageException(folder, what + "; the next start rebuilds it from the log");
    }

    private static byte[] pageKey(int topicId, int queue, long offset) {
        return ByteBuffer.allocate(QUEUE_KEY_BYTES + Long.BYTES)
                .put(PAGE)
                .putInt(topicId)
                .putInt(queue)
                .putLong(offset)
                .array();
    }

    @Override
    public void close() {
        database.close();
        options.close();
    }
}
