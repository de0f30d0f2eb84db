package dev.furrow.store.queue;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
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
 * and a leader all run this same code. One thread drives it; any may ask for its {@link #position}.
 *
 * <p>Invariant: it is given only committed entries, so nothing derived from them is ever rolled back.
 */
public final class Dispatch implements Closeable {
    /** Bounds the replay after a crash. */
    private static final long CHECKPOINT_BYTES = 256L << 20;
    /** Bounds the index in memory, at 32 bytes an item. */
    private static final int CHECKPOINT_ITEMS = 500_000;

    /** The broker's side of the replay. */
    public interface Listener {
        void onControl(ByteBuffer record);

        void onMessages(LogicalQueue queue);

        /** A batch that has no offsets yet. Its number stands where the offset would. */
        void onHeld(int topicId, int queue, IndexItem item, long dueMillis);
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
            .build());

    private volatile EntryRef last;
    private long timeMillis;
    private long checkpointed;
    private CompletableFuture<Void> writing = CompletableFuture.completedFuture(null);

    private Dispatch(CommitLog log, StateCache cache, Checkpoint from, Summarizer summarizer) {
        this.summarizer = summarizer;
        table = new Table(cache);
        this.log = log;
        this.cache = cache;
        queues = new LogicalQueues(cache, from.queueEnds());
        restoredState = from.brokerState();
        last = from.entry();
        timeMillis = from.timeMillis();
        checkpointed = last.end();
    }

    /** Resumes from the checkpoint in {@code stateFolder}, or from the start of the log if it has no usable one. */
    public static Dispatch open(Path stateFolder, CommitLog log, Summarizer summarizer) throws IOException {
        StateCache cache = StateCache.open(stateFolder.resolve("rocksdb"), log);
        return new Dispatch(log, cache, cache.checkpoint(), summarizer);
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

    /** Everything before this position has been dispatched. */
    public long position() {
        return last.end();
    }

    /** The time of the last entry dispatched. */
    public long timeMillis() {
        return timeMillis;
    }

    /** Dispatches the entry at {@link #position}, which must be committed. */
    public void next(Listener listener) throws IOException {
        try (Segment segment = log.pin(position())) {
            ByteBuffer entry = log.entryAfter(last, segment);
            timeMillis = Entry.timeMillis(entry);
            Entry.visit(entry, new Entry.Visitor() {
                @Override
                public void batch(int topicId, int queue, IndexItem item) {
                    listener.onMessages(queues.append(topicId, queue, item));
                }

                @Override
                public void held(int topicId, int queue, IndexItem item, long dueMillis) {
                    listener.onHeld(topicId, queue, item, dueMillis);
                }

                @Override
                public void control(ByteBuffer record) {
                    listener.onControl(record);
                }
            });
            table.commit(Entry.ref(entry));
            last = Entry.ref(entry);
        }
    }

    public boolean hasChangedSinceCheckpoint() {
        return position() > checkpointed;
    }

    /** Whether enough has been dispatched to call for a checkpoint. A slow write delays the next, within a bound. */
    public boolean isCheckpointDue() {
        int slack = isWritingCheckpoint() ? 4 : 1;
        return position() - checkpointed >= slack * CHECKPOINT_BYTES || queues.openItems() >= slack * CHECKPOINT_ITEMS;
    }

    public boolean isWritingCheckpoint() {
        return !writing.isDone();
    }

    /** Starts to write the queues and {@code brokerState} as of {@link #position}, after the previous checkpoint. */
    public void checkpoint(byte[] brokerState) throws IOException {
        awaitCheckpoint();
        Checkpoint checkpoint = new Checkpoint(last, timeMillis, queues.encodeEnds(), ByteBuffer.wrap(brokerState));
        StateCache.IndexChanges changes = queues.seal();
        checkpointed = position();
        writing = CompletableFuture.runAsync(() -> write(checkpoint, changes), writer);
    }

    private void write(Checkpoint checkpoint, StateCache.IndexChanges changes) {
        try {
            // A checkpoint that outlived its entry in a power cut would force a rebuild.
            if (log.flushed() < checkpoint.entry().end()) {
                log.flush();
            }
            cache.write(checkpoint, changes, summarizer);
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
