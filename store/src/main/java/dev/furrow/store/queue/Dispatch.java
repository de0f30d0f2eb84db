package dev.furrow.store.queue;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.furrow.store.Background;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.IndexItem;
import dev.furrow.store.log.Segment;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Replays committed entries into the logical queues and the broker's state, and checkpoints both. A restart, a follower
 * and a leader all run this same code. One thread drives it; any may ask for its {@link #position} and {@link #freed}.
 *
 * <p>Invariant: it is given only committed entries, so nothing derived from them is ever rolled back.
 */
public final class Dispatch implements Closeable {
    /** Bounds the replay after a crash. */
    private static final long CHECKPOINT_BYTES = 256L << 20;

    /** Bounds the index in memory, at 32 bytes an item. */
    private static final int CHECKPOINT_ITEMS = 500_000;

    private static final long REINDEX_STEP_BYTES = 16 << 20;

    /** The broker's side of the replay. */
    public interface Listener {
        void onControl(ByteBuffer record);

        /** A control record from before the base, whose state has all of it but what belongs in the table. */
        void onKeptControl(ByteBuffer record);

        void onMessages(LogicalQueue queue);

        /** A batch that has no offsets yet, or a later copy of one. Its number stands where the offset would. */
        void onHeld(int topicId, int queue, IndexItem item, long dueMillis);

        /** Whether any of these messages may still be read. */
        boolean isNeeded(int topicId, int queue, long from, long to);
    }

    /** Asked on the writing thread before a base is saved. A base that it refuses is due again. */
    public interface BaseGuard {
        boolean admits(long position) throws IOException;
    }

    private final CommitLog log;
    private final StateCache cache;
    private final Summarizer summarizer;
    private final Table table;
    private final LogicalQueues queues;
    private final ByteBuffer restoredState;
    private final ExecutorService writer = Executors.newSingleThreadExecutor(new ThreadFactoryBuilder()
            .setNameFormat("furrow-checkpoint")
            .setDaemon(true)
            .setThreadFactory(work -> new Thread(() -> {
                Background.enter();
                work.run();
            }))
            .build());

    /** The kept entries before the base that a rebuild has yet to index. */
    private final RangeSet<Long> unindexed = TreeRangeSet.create();

    private volatile EntryRef last;
    private volatile ImmutableRangeSet<Long> freed;

    /** What the latest base, saved or on its way, has as freed. */
    private volatile ImmutableRangeSet<Long> based;

    private long timeMillis;
    private long checkpointed;
    private CompletableFuture<Void> writing = CompletableFuture.completedFuture(null);

    private Dispatch(CommitLog log, StateCache cache, Checkpoint from, Summarizer summarizer) {
        this.log = log;
        this.cache = cache;
        this.summarizer = summarizer;
        table = new Table(cache);
        queues = new LogicalQueues(cache, new CarriedIndex(table), from.queues());
        restoredState = from.brokerState();
        last = from.entry();
        timeMillis = from.timeMillis();
        freed = from.freed();
        based = log.freed();
        checkpointed = last.end();
    }

    /** Resumes from the checkpoint in {@code stateFolder}, or else from the log's base, or else from its start. */
    public static Dispatch open(Path stateFolder, CommitLog log, Summarizer summarizer) throws IOException {
        StateCache cache = StateCache.open(stateFolder.resolve("rocksdb"), log);
        try {
            Checkpoint checkpoint = cache.checkpoint();
            Base base = checkpoint.entry().equals(EntryRef.NONE) ? log.readBase() : null;
            if (base == null) {
                return new Dispatch(log, cache, checkpoint, summarizer);
            }
            Dispatch rebuilding = new Dispatch(log, cache, Checkpoint.of(base), summarizer);
            rebuilding.unindexed.add(Range.closedOpen(0L, base.entry().end()));
            rebuilding.unindexed.removeAll(base.freed());
            rebuilding.checkpointed = 0;
            return rebuilding;
        } catch (IOException e) {
            cache.close();
            throw e;
        }
    }

    /** What the broker gave to the checkpoint that this resumed from. Empty at the start of the log. */
    public ByteBuffer restoredState() {
        return restoredState.duplicate();
    }

    public LogicalQueues queues() {
        return queues;
    }

    public Table table() {
        return table;
    }

    public Notes notes() {
        return new Notes(cache);
    }

    /** Everything before this position has been dispatched, unless it {@link #isRebuilding}. */
    public long position() {
        return last.end();
    }

    /** The time of the last entry dispatched. */
    public long timeMillis() {
        return timeMillis;
    }

    /** The positions that nothing needs any more. Their segments go once a base says so. */
    public ImmutableRangeSet<Long> freed() {
        return freed;
    }

    public void free(long from, long to) {
        checkArgument(to <= position(), "position %s is freed at %s", to, position());
        freed = freed.union(ImmutableRangeSet.of(Range.closedOpen(from, to)));
    }

    /** While this is true, {@link #reindex} is the only way on. */
    public boolean isRebuilding() {
        return !unindexed.isEmpty();
    }

    /** Indexes some more of what the base still needs. Of two copies of a batch, the later wins. */
    public void reindex(Listener listener) throws IOException {
        Range<Long> range = unindexed.asRanges().iterator().next();
        long[] reached = {range.lowerEndpoint()};
        log.walk(range.lowerEndpoint(), range.upperEndpoint(), entry -> {
            replay(entry, listener, true);
            reached[0] = Entry.ref(entry).end();
            return reached[0] - range.lowerEndpoint() < REINDEX_STEP_BYTES;
        });
        unindexed.remove(Range.closedOpen(range.lowerEndpoint(), reached[0]));
        if (queues.openItems() >= CHECKPOINT_ITEMS) {
            cache.write(queues.seal(), null, summarizer);
        }
    }

    /** Dispatches the entry at {@link #position}, which must be committed. */
    public void next(Listener listener) throws IOException {
        try (Segment segment = log.pin(position())) {
            ByteBuffer entry = log.entryAfter(last, segment);
            timeMillis = Entry.timeMillis(entry);
            replay(entry, listener, false);
            last = Entry.ref(entry);
        }
    }

    private void replay(ByteBuffer entry, Listener listener, boolean beforeBase) throws IOException {
        Entry.visit(entry, new Entry.Visitor() {
            @Override
            public void batch(int topicId, int queue, IndexItem item) {
                if (beforeBase) {
                    queues.reindex(topicId, queue, item);
                } else {
                    listener.onMessages(queues.append(topicId, queue, item));
                }
            }

            @Override
            public void carried(int topicId, int queue, IndexItem item) {
                if (listener.isNeeded(topicId, queue, item.offset(), item.endOffset())) {
                    queues.move(topicId, queue, item);
                }
            }

            @Override
            public void held(int topicId, int queue, IndexItem item, long dueMillis) {
                listener.onHeld(topicId, queue, item, dueMillis);
            }

            @Override
            public void control(ByteBuffer record) {
                if (beforeBase) {
                    listener.onKeptControl(record);
                } else {
                    listener.onControl(record);
                }
            }
        });
        table.commit(Entry.ref(entry));
    }

    public boolean hasChangedSinceCheckpoint() {
        return position() > checkpointed && !isRebuilding();
    }

    /** Whether enough has been dispatched to call for a checkpoint. A slow write delays the next, within a bound. */
    public boolean isCheckpointDue() {
        int slack = isWritingCheckpoint() ? 4 : 1;
        return position() - checkpointed >= slack * CHECKPOINT_BYTES || queues.openItems() >= slack * CHECKPOINT_ITEMS;
    }

    /** Whether more has been freed than a base says, which the next checkpoint mends. */
    public boolean isBaseDue() {
        return !freed.equals(based);
    }

    public boolean isWritingCheckpoint() {
        return !writing.isDone();
    }

    /**
     * Starts to write the queues and {@code brokerState} as of {@link #position}, after the previous checkpoint. The
     * next call throws its failure.
     */
    public CompletableFuture<?> checkpoint(byte[] brokerState, BaseGuard guard) throws IOException {
        awaitCheckpoint();
        Checkpoint checkpoint = new Checkpoint(last, timeMillis, freed, queues.encode(), ByteBuffer.wrap(brokerState));
        StateCache.IndexChanges changes = queues.seal();
        boolean isBase = isBaseDue();
        based = freed;
        checkpointed = position();
        writing = CompletableFuture.runAsync(() -> write(checkpoint, changes, isBase, guard), writer);
        return writing;
    }

    private void write(Checkpoint checkpoint, StateCache.IndexChanges changes, boolean isBase, BaseGuard guard) {
        try {
            // A checkpoint that outlived its entry in a power cut would force a rebuild.
            if (log.flushed() < checkpoint.entry().end()) {
                log.flush();
            }
            byte[] encoded = checkpoint.encode();

            cache.write(changes, encoded, summarizer);
            if (isBase && !guard.admits(checkpoint.entry().end())) {
                based = log.freed();
            } else if (isBase) {
                cache.sync(); // So would a base that outlived its checkpoint.
                log.saveBase(new Base(checkpoint.entry(), checkpoint.freed(), encoded));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void awaitCheckpoint() throws IOException {
        try {
            writing.join();
        } catch (CompletionException e) {
            throw new IOException("a checkpoint failed: " + e.getMessage(), e);
        }
    }

    @Override
    public void close() throws IOException {
        try (cache) {
            writer.shutdown();
            awaitCheckpoint();
        }
    }
}
