package dev.furrow.store.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;
import dev.furrow.store.TestFiles;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.IndexItem;
import dev.furrow.store.log.LogConfig;
import dev.furrow.store.log.QueuedBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DispatchTest {
    private static final int TOPIC = 5;
    private static final int QUEUES = 3;
    private static final Dispatch.Listener DEAF = new Dispatch.Listener() {
        @Override
        public void onControl(ByteBuffer record) {}

        @Override
        public void onKeptControl(ByteBuffer record) {}

        @Override
        public boolean isNeeded(int topicId, int queue, long from, long to) {
            return true;
        }

        @Override
        public void onMessages(LogicalQueue queue) {}

        @Override
        public void onHeld(int topicId, int queue, IndexItem item, long dueMillis) {}
    };

    private record Written(int queue, long offset, int count, long timeMillis) {}

    private final Random random = new Random(1);
    private final List<Written> written = new ArrayList<>();
    private final long[] ends = new long[QUEUES];

    @TempDir
    Path folder;

    private Path state;
    private CommitLog log;

    @BeforeEach
    void openLog() throws IOException {
        state = folder.resolve("state");
        log = CommitLog.open(
                Files.createDirectory(folder.resolve("log")), new LogConfig(FlushMode.SYNC, AppendMode.MMAP, 1 << 16));
    }

    @AfterEach
    void closeLog() throws IOException {
        log.close();
    }

    @Test
    void findsEveryOffsetAndTimeInMemoryAndOnDisk() throws IOException {
        try (Dispatch dispatch = open(state)) {
            for (int round = 0; round < 4; round++) {
                var unused = dispatch.checkpoint(new byte[0], position -> true);
                append(500);
                catchUp(dispatch);
            }
            assertIndexed(dispatch);
        }
    }

    @Test
    void resumesFromItsCheckpoint() throws IOException {
        long checkpointed = checkpointed(new byte[] {42});
        append(100);

        try (Dispatch dispatch = open(state)) {
            assertThat(dispatch.position()).isEqualTo(checkpointed);
            assertThat(dispatch.restoredState()).isEqualTo(ByteBuffer.wrap(new byte[] {42}));
            catchUp(dispatch);
            assertIndexed(dispatch);
        }
    }

    @Test
    void isRebuiltWhicheverOfItsFilesIsEmptiedOrGarbled() throws IOException {
        checkpointed(new byte[0]);
        open(state).close(); // RocksDB moves its write-ahead log into a table.
        Path sound = state.resolve("rocksdb");
        int trial = 0;
        for (Path file : TestFiles.list(sound, "")) {
            for (boolean garble : List.of(true, false)) {
                Path copy = folder.resolve("state-" + trial++);
                Path harmed =
                        TestFiles.crashCopy(sound, copy.resolve("rocksdb")).resolve(file.getFileName());
                byte[] bytes = new byte[garble ? (int) Files.size(harmed) : 0];
                random.nextBytes(bytes);
                Files.write(harmed, bytes);

                try (Dispatch dispatch = open(copy)) {
                    catchUp(dispatch);
                    assertIndexed(dispatch);
                }
            }
        }
        assertThat(trial).isGreaterThan(8);
    }

    @Test
    void isRebuiltWhenTheLogIsNotTheOneItReflects() throws IOException {
        checkpointed(new byte[] {42});
        log.truncateAfter(EntryRef.NONE);
        written.clear();
        Arrays.fill(ends, 0);
        append(600);

        try (Dispatch dispatch = open(state)) {
            assertThat(dispatch.position()).isZero();
            catchUp(dispatch);
            assertIndexed(dispatch);
        }
    }

    private Dispatch open(Path stateFolder) throws IOException {
        return Dispatch.open(stateFolder, log, batches -> new byte[0]);
    }

    private long checkpointed(byte[] brokerState) throws IOException {
        append(500);
        try (Dispatch dispatch = open(state)) {
            catchUp(dispatch);
            var unused = dispatch.checkpoint(brokerState, position -> true);
            return dispatch.position();
        }
    }

    private void append(int entries) throws IOException {
        for (int i = 0; i < entries; i++) {
            int queue = random.nextInt(QUEUES);
            Written batch = new Written(queue, ends[queue], 1 + random.nextInt(5), 10L * (written.size() + 1));
            EntryDraft draft = new EntryDraft(1, batch.timeMillis);
            draft.addBatch(
                    new QueuedBatch(TOPIC, queue, batch.count, 100, ByteBuffer.allocate(random.nextInt(100))),
                    batch.offset);
            log.append(draft);
            ends[queue] += batch.count;
            written.add(batch);
        }
    }

    private void catchUp(Dispatch dispatch) throws IOException {
        while (dispatch.position() < log.end()) {
            dispatch.next(DEAF);
        }
    }

    private void assertIndexed(Dispatch dispatch) throws IOException {
        LogicalQueues queues = dispatch.queues();
        assertThat(queues.ends(TOPIC, QUEUES)).isEqualTo(ends);
        for (int number = 0; number < QUEUES; number++) {
            LogicalQueue queue = queues.queue(TOPIC, number);
            List<Written> found = new ArrayList<>();
            queues.scan(
                    queue, 0, it -> found.add(new Written(queue.number(), it.offset(), it.count(), it.timeMillis())));
            assertThat(found)
                    .isEqualTo(written.stream()
                            .filter(it -> it.queue == queue.number())
                            .toList());
        }
        List<Written> searched = new ArrayList<>();
        queues.search(TOPIC, dispatch.freed())
                .run(
                        summary -> true,
                        (queue, it) -> searched.add(new Written(queue, it.offset(), it.count(), it.timeMillis())));
        assertThat(searched).hasSameSizeAs(written).containsAll(written.subList(0, 50));
        for (int i = 0; i < written.size(); i += 7) {
            Written batch = written.get(i);
            LogicalQueue queue = queues.queue(TOPIC, batch.queue);
            List<IndexItem> first = new ArrayList<>();
            queues.scan(queue, batch.offset + batch.count - 1, item -> !first.add(item));

            assertThat(first).extracting(IndexItem::offset).containsExactly(batch.offset);
            assertThat(queues.offsetAt(queue, batch.timeMillis)).isEqualTo(batch.offset);
            assertThat(queues.offsetAt(queue, batch.timeMillis + 1)).isEqualTo(batch.offset + batch.count);
        }
    }
}
