package dev.furrow.store.queue;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.furrow.store.CacheDamageException;
import dev.furrow.store.DamageException;
import dev.furrow.store.Disk;
import dev.furrow.store.Pacer;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The derived state in RocksDB.
 *
 * <pre>
 * | 0 |                                        the {@link Checkpoint}
 * | 1 | topic id:4 | queue:4 | last offset:8 |  an {@link IndexPage}
 * | 2 | topic id:4 | queue:4 | last offset:8 |  the {@link Summarizer}'s summary of that page
 * | 3 |                                        the last entry that changed the {@link Table}
 * | 4 | key |                                  a row of that table
 * | 5 | from:8 | to:8 |                        one of the {@link Notes}
 * </pre>
 *
 * <p>Invariant: the pages are exactly those up to the checkpoint, since both are written in one batch. Only a base is
 * synced: after a power cut RocksDB comes back at an earlier batch, and the log supplies the rest.
 */
final class StateCache implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(StateCache.class);
    private static final byte[] CHECKPOINT_KEY = {0};
    private static final byte PAGE = 1;
    private static final byte SUMMARY = 2;
    private static final byte[] TABLE_ENTRY_KEY = {3};
    static final byte ROW = 4;
    static final byte NOTE = 5;
    private static final int QUEUE_AT = 5;
    private static final int ITEMS_PER_PAGE = 128;
    /** Left in the folder when a read finds damage, so that the next start rebuilds it. */
    private static final String DAMAGED_FILE = "damaged";

    /** The items before the index {@code first} have been trimmed. */
    record QueuePage(int topicId, int queue, IndexPage page, int first) {
        QueuePage(int topicId, int queue, IndexPage page) {
            this(topicId, queue, page, 0);
        }
    }

    /** The pages whose last offset is in this range go. */
    record QueueTrim(int topicId, int queue, long from, long to) {}

    record IndexChanges(List<QueuePage> pages, List<QueueTrim> trims, List<Integer> droppedTopics) {}

    private final Path folder;
    private final BloomFilter bloom = new BloomFilter();
    private final WriteOptions unsynced = new WriteOptions();
    private final Options options;
    private final RocksDB database;

    private StateCache(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        options = new Options()
                .setCreateIfMissing(true)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setWriteBufferSize(16 << 20)
                // A flush spans all keys, so each compaction of a few flushes rewrites the whole next level.
                .setMaxBytesForLevelBase(32 << 20)
                .setTargetFileSizeBase(16 << 20)
                // Each new idempotency key is first looked for in vain, which a filter makes cheap.
                .setMemtablePrefixBloomSizeRatio(0.05)
                .setMemtableWholeKeyFiltering(true)
                .setMaxOpenFiles(128)
                .setAllowFAllocate(false)
                .setTableFormatConfig(new BlockBasedTableConfig().setFilterPolicy(bloom))
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setKeepLogFileNum(2)
                .setStatsDumpPeriodSec(0)
                .setStatsPersistPeriodSec(0);
        try {
            database = RocksDB.open(options, folder.toString());
        } catch (RocksDBException e) {
            closeOptions();
            throw Disk.failure("open", folder, e);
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
        EntryRef checkpointed = checkpoint().entry();
        if (checkpointed.equals(EntryRef.NONE)) {
            return;
        }
        if (checkpointed.end() < log.baseEntry().end()) {
            throw new IOException(folder + " is older than the log's base");
        }
        byte[] encoded = get(TABLE_ENTRY_KEY);
        EntryRef tabled = encoded == null ? checkpointed : EntryRef.getFrom(ByteBuffer.wrap(encoded));
        if (!log.holds(checkpointed) || (tabled.end() > checkpointed.end() && !log.holds(tabled))) {
            throw new IOException(folder + " reflects an entry that the log does not hold");
        }
    }

    Checkpoint checkpoint() throws IOException {
        byte[] encoded = get(CHECKPOINT_KEY);
        if (encoded != null && Checkpoint.isReadable(encoded)) {
            return Checkpoint.decode(encoded);
        }
        if (encoded != null || !scan(new byte[] {PAGE}, new byte[] {NOTE + 1}, (key, value) -> false)) {
            throw new IOException(folder + " has no checkpoint that this version reads");
        }
        return Checkpoint.empty();
    }

    /** The page that holds {@code offset}, which a checkpoint must have covered. */
    IndexPage page(int topicId, int queue, long offset) throws IOException {
        List<IndexPage> found = new ArrayList<>(1);
        scan(
                key(PAGE, topicId, queue, offset),
                key(PAGE, topicId, queue + 1, 0),
                (key, value) -> !found.add(new IndexPage(value)));
        if (found.isEmpty() || found.get(0).firstOffset() > offset) {
            throw damaged("it lacks offset " + offset + " of queue " + queue + " of topic " + topicId);
        }
        return found.get(0);
    }

    /** Visits the pages of a topic whose summary passes, until the visitor says false. Says whether it never did. */
    boolean searchPages(int topicId, Predicate<byte[]> summary, Predicate<QueuePage> visitor) throws IOException {
        return scan(key(SUMMARY, topicId, 0, 0), key(SUMMARY, topicId + 1, 0, 0), (key, value) -> {
            if (!summary.test(value)) {
                return true;
            }
            key[0] = PAGE;
            byte[] page = get(key); // Null if the topic has been deleted meanwhile.
            return page == null
                    || visitor.test(new QueuePage(topicId, ByteBuffer.wrap(key).getInt(QUEUE_AT), new IndexPage(page)));
        });
    }

    byte @Nullable [] get(byte[] key) throws IOException {
        try {
            return database.get(key);
        } catch (RocksDBException e) {
            throw damaged(String.valueOf(e.getMessage()));
        }
    }

    /** As {@link #get}, and cheaper for a key that is absent: that call's native code throws and catches to say so. */
    byte @Nullable [] getUnlikely(byte[] key) throws IOException {
        return database.keyMayExist(key, null) ? get(key) : null;
    }

    /** Visits the keys from {@code from} up to {@code to}, until the visitor says false. Says whether it never did. */
    boolean scan(byte[] from, byte[] to, Table.Visitor visitor) throws IOException {
        try (Slice bound = new Slice(to);
                ReadOptions bounded = new ReadOptions().setIterateUpperBound(bound);
                RocksIterator rows = database.newIterator(bounded)) {
            for (rows.seek(from); rows.isValid(); rows.next()) {
                if (!visitor.visit(rows.key(), rows.value())) {
                    return false;
                }
            }
            rows.status();
            return true;
        } catch (RocksDBException e) {
            throw damaged(String.valueOf(e.getMessage()));
        }
    }

    /** What goes into one atomic write. */
    interface Edit {
        void addTo(WriteBatch batch) throws IOException, RocksDBException;
    }

    /** A rebuild writes pages with no checkpoint, so that it starts afresh if it is cut short. */
    void write(IndexChanges changes, byte @Nullable [] checkpoint, Summarizer summarizer) throws IOException {
        write(batch -> {
            for (QueueTrim trim : changes.trims) {
                drop(trim, batch);
            }
            Pacer pacer = new Pacer();
            for (QueuePage sealed : changes.pages) {
                for (int from = sealed.first; from < sealed.page.size(); from += ITEMS_PER_PAGE) {
                    int to = Math.min(from + ITEMS_PER_PAGE, sealed.page.size());
                    long last = sealed.page.item(to - 1).endOffset() - 1;
                    batch.put(key(PAGE, sealed.topicId, sealed.queue, last), sealed.page.encode(from, to));
                    batch.put(
                            key(SUMMARY, sealed.topicId, sealed.queue, last),
                            summarizer.summarize(sealed.page.items(from, to)));
                    pacer.step();
                }
            }
            for (int topicId : changes.droppedTopics) {
                batch.deleteRange(key(PAGE, topicId, 0, 0), key(PAGE, topicId + 1, 0, 0));
                batch.deleteRange(key(SUMMARY, topicId, 0, 0), key(SUMMARY, topicId + 1, 0, 0));
            }
            if (checkpoint != null) {
                batch.put(CHECKPOINT_KEY, checkpoint);
            }
        });
    }

    /** Page by page, since deleting a range of each queue at each checkpoint would slow every read. */
    private void drop(QueueTrim trim, WriteBatch batch) throws IOException, RocksDBException {
        List<byte[]> keys = new ArrayList<>();
        scan(
                key(PAGE, trim.topicId, trim.queue, trim.from),
                key(PAGE, trim.topicId, trim.queue, trim.to),
                (key, page) -> keys.add(key));
        for (byte[] key : keys) {
            batch.delete(key);
            key[0] = SUMMARY;
            batch.delete(key);
        }
    }

    void sync() throws IOException {
        try {
            database.syncWal();
        } catch (RocksDBException e) {
            throw cannotWrite(e);
        }
    }

    private IOException cannotWrite(RocksDBException e) throws IOException {
        // A compaction that has met damage fails every later write.
        if (e.getStatus() != null && e.getStatus().getCode() == Status.Code.Corruption) {
            return damaged(String.valueOf(e.getMessage()));
        }
        return Disk.failure("write to", folder, e);
    }

    /** Writes the changes that {@code entry} made to the table. */
    void write(EntryRef entry, List<Edit> edits) throws IOException {
        write(batch -> {
            for (Edit edit : edits) {
                edit.addTo(batch);
            }
            batch.put(
                    TABLE_ENTRY_KEY,
                    entry.putTo(ByteBuffer.allocate(EntryRef.BYTES)).array());
        });
    }

    void write(Edit edit) throws IOException {
        try (WriteBatch batch = new WriteBatch()) {
            edit.addTo(batch);
            database.write(unsynced, batch);
        } catch (RocksDBException e) {
            throw cannotWrite(e);
        }
    }

    private DamageException damaged(String what) throws IOException {
        Files.write(folder.resolve(DAMAGED_FILE), new byte[0]);
        return new CacheDamageException(folder, what);
    }

    static byte[] key(byte kind, int topicId, int queue, long offset) {
        return ByteBuffer.allocate(QUEUE_AT + Integer.BYTES + Long.BYTES)
                .put(kind)
                .putInt(topicId)
                .putInt(queue)
                .putLong(offset)
                .array();
    }

    @Override
    public void close() {
        database.close();
        closeOptions();
    }

    private void closeOptions() {
        unsynced.close();
        bloom.close();
        options.close();
    }
}
