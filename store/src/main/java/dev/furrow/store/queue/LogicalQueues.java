package dev.furrow.store.queue;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.RangeSet;
import dev.furrow.store.log.IndexItem;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Every logical queue of a shard. Only the dispatching thread may use it. */
public final class LogicalQueues {
    private static final LogicalQueue[] NO_QUEUES = {};

    private static final int QUEUES_WITH_RECENT_PAGES = 1024;

    private static final int QUEUE_BYTES = 2 * Integer.BYTES + 5 * Long.BYTES;

    private final StateCache cache;
    private final CarriedIndex carried;
    /** By topic id and queue number. A queue that was never used or asked for is null. */
    private final Map<Integer, LogicalQueue[]> topics = new HashMap<>();

    private List<LogicalQueue> withOpenPage = new ArrayList<>();
    private List<LogicalQueue> withSealedPage = List.of();
    private List<Integer> droppedTopics = new ArrayList<>();
    private final List<LogicalQueue> withRecentPage = new ArrayList<>();

    /** The queues that were trimmed since the last checkpoint, and where each started then. */
    private final Map<LogicalQueue, Long> trimmed = new HashMap<>();

    private int openItems;

    /** Restores the queues from what {@link #encode} gave. */
    LogicalQueues(StateCache cache, CarriedIndex carried, ByteBuffer in) {
        this.cache = cache;
        this.carried = carried;
        while (in.hasRemaining()) {
            readBounds(queue(in.getInt(), in.getInt()), in);
        }
    }

    static LogicalQueue readBounds(LogicalQueue queue, ByteBuffer in) {
        queue.start = in.getLong();
        queue.end = in.getLong();
        queue.bytes = in.getLong();
        queue.carriedStart = in.getLong();
        queue.carriedEnd = in.getLong();
        return queue;
    }

    public LogicalQueue queue(int topicId, int number) {
        LogicalQueue[] queues = topics.getOrDefault(topicId, NO_QUEUES);
        if (number >= queues.length) {
            queues = Arrays.copyOf(queues, Math.max(number + 1, 2 * queues.length));
            topics.put(topicId, queues);
        }
        if (queues[number] == null) {
            queues[number] = new LogicalQueue(topicId, number);
        }
        return queues[number];
    }

    /** The end offset of each of a topic's first {@code count} queues. */
    public long[] ends(int topicId, int count) {
        LogicalQueue[] queues = topics.getOrDefault(topicId, NO_QUEUES);
        long[] ends = new long[count];
        Arrays.setAll(ends, number -> number < queues.length && queues[number] != null ? queues[number].end : 0);
        return ends;
    }

    /** The queues of a topic that retention has left a message in. */
    public List<LogicalQueue> withMessages(int topicId) {
        return Arrays.stream(topics.getOrDefault(topicId, NO_QUEUES))
                .filter(queue -> queue != null && queue.start < queue.end)
                .toList();
    }

    /** Visits the batches from the one that holds {@code offset}, until the queue ends or the visitor says false. */
    public void scan(LogicalQueue queue, long offset, Predicate<IndexItem> visitor) throws IOException {
        for (long next = offset; next < queue.end; ) {
            IndexPage moved = carried.from(queue, next);
            long firstMoved = moved == null ? Long.MAX_VALUE : moved.firstOffset();
            boolean isMoved = moved != null && firstMoved <= next;
            IndexPage page = moved != null && isMoved ? moved : page(queue, next);
            int index = isMoved ? 0 : page.find(next);
            do {
                IndexItem item = page.item(index++);
                checkState(item.endOffset() > next, "the index of queue %s lacks offset %s", queue.number(), next);
                if (!visitor.test(item)) {
                    return;
                }
                next = item.endOffset();
            } while (index < page.size() && page.offset(index) == next && (isMoved || next < firstMoved));
        }
    }

    /** Whether the index leads to this very copy of a batch. */
    public boolean isLatest(LogicalQueue queue, IndexItem item) throws IOException {
        IndexItem moved = carried.endingAt(queue, item.endOffset());
        return moved == null ? item.endOffset() > queue.start : moved.position() == item.position();
    }

    /** Drops the batches before {@code start}, apart from carried ones that end after {@code firstNeeded}. */
    public void trim(LogicalQueue queue, long start, long bytes, long firstNeeded) {
        checkState(queue.start <= start && start <= queue.end, "trim to %s of %s to %s", start, queue.start, queue.end);
        trimmed.putIfAbsent(queue, queue.start);
        queue.start = start;
        queue.bytes -= bytes;
        if (queue.hasCarried()) {
            carried.dropBefore(queue, firstNeeded);
        }
    }

    /** The offset of the first message stored at or after a time, or the queue's end if there is none. */
    public long offsetAt(LogicalQueue queue, long timeMillis) throws IOException {
        if (timeMillis == Long.MAX_VALUE) {
            return queue.end;
        }
        long low = queue.start;
        long high = timeMillis <= 0 ? low : queue.end;
        while (low < high) {
            long middle = (low + high) >>> 1;
            IndexItem item = item(queue, middle);
            if (item.timeMillis() >= timeMillis) {
                high = item.offset();
            } else {
                low = item.endOffset();
            }
        }
        return low;
    }

    /** The batch that holds {@code offset}. */
    public IndexItem item(LogicalQueue queue, long offset) throws IOException {
        List<IndexItem> found = new ArrayList<>(1);
        scan(queue, offset, item -> !found.add(item));
        return found.get(0);
    }

    /** A topic's index as it is now, for another thread to search. */
    public TopicSearch search(int topicId, RangeSet<Long> freed) {
        TopicSearch search = new TopicSearch(cache, carried, topicId, freed);
        for (LogicalQueue queue : topics.getOrDefault(topicId, NO_QUEUES)) {
            if (queue != null && queue.end > 0) {
                search.add(queue);
            }
        }
        return search;
    }

    public void dropTopic(int topicId) {
        if (topics.remove(topicId) != null) {
            droppedTopics.add(topicId);
            carried.dropTopic(topicId);
        }
    }

    LogicalQueue append(int topicId, int number, IndexItem item) {
        LogicalQueue queue = queue(topicId, number);
        checkState(
                item.offset() == queue.end,
                "the batch at position %s has offset %s, and its queue ends at %s",
                item.position(),
                item.offset(),
                queue.end);
        add(queue, item);
        queue.end = item.endOffset();
        queue.bytes += item.length();
        return queue;
    }

    /** Indexes a batch from before the base, which has the queues' bounds, unless it is gone. */
    void reindex(int topicId, int number, IndexItem item) {
        if (topics.containsKey(topicId) && item.endOffset() > queue(topicId, number).start) {
            add(queue(topicId, number), item);
        }
    }

    void move(int topicId, int number, IndexItem item) {
        carried.put(queue(topicId, number), item);
    }

    private void add(LogicalQueue queue, IndexItem item) {
        IndexPage page = queue.open;
        if (page == null) {
            // The arrays that a page outgrows live long enough to be promoted.
            page = new IndexPage(queue.sealed == null ? 0 : queue.sealed.size());
            queue.open = page;
            withOpenPage.add(queue);
        }
        page.add(item);
        openItems++;
    }

    int openItems() {
        return openItems;
    }

    /** Seals the open pages for a checkpoint, and forgets those of the previous one, which must have been written. */
    StateCache.IndexChanges seal() {
        withSealedPage.forEach(queue -> queue.sealed = null);
        List<StateCache.QueuePage> pages = new ArrayList<>(withOpenPage.size());
        for (LogicalQueue queue : withOpenPage) {
            IndexPage page = queue.open;
            if (page != null && page.endOffset() > queue.start && topics.containsKey(queue.topicId())) {
                pages.add(new StateCache.QueuePage(queue.topicId(), queue.number(), page, page.find(queue.start)));
            }
            queue.sealed = page;
            queue.open = null;
        }
        List<StateCache.QueueTrim> trims = new ArrayList<>(trimmed.size());
        trimmed.forEach((queue, from) ->
                trims.add(new StateCache.QueueTrim(queue.topicId(), queue.number(), from, queue.start)));
        trimmed.clear();
        StateCache.IndexChanges changes = new StateCache.IndexChanges(pages, trims, droppedTopics);
        withSealedPage = withOpenPage;
        withOpenPage = new ArrayList<>();
        droppedTopics = new ArrayList<>();
        openItems = 0;
        return changes;
    }

    /** {@code | topic id:4 | queue:4 | start:8 | end:8 | bytes:8 | carried start:8 | carried end:8 |} for each used queue. */
    ByteBuffer encode() {
        List<LogicalQueue> used = topics.values().stream()
                .flatMap(Arrays::stream)
                .filter(queue -> queue != null && queue.end > 0)
                .toList();
        ByteBuffer out = ByteBuffer.allocate(used.size() * QUEUE_BYTES);
        for (LogicalQueue queue : used) {
            out.putInt(queue.topicId())
                    .putInt(queue.number())
                    .putLong(queue.start)
                    .putLong(queue.end);
            out.putLong(queue.bytes).putLong(queue.carriedStart).putLong(queue.carriedEnd);
        }
        return out.flip();
    }

    private IndexPage page(LogicalQueue queue, long offset) throws IOException {
        checkArgument(offset >= queue.start, "offset %s of a queue that starts at %s", offset, queue.start);
        if (queue.open != null && offset >= queue.open.firstOffset()) {
            return queue.open;
        }
        if (queue.sealed != null && offset >= queue.sealed.firstOffset()) {
            return queue.sealed;
        }
        if (queue.recent != null && covers(queue.recent, offset)) {
            return queue.recent;
        }
        IndexPage page = queue.lessRecent != null && covers(queue.lessRecent, offset)
                ? queue.lessRecent
                : cache.page(queue.topicId(), queue.number(), offset);
        remember(queue, page);
        return page;
    }

    private static boolean covers(IndexPage page, long offset) {
        return offset >= page.firstOffset() && offset < page.endOffset();
    }

    private void remember(LogicalQueue queue, IndexPage page) {
        if (queue.recent == null) {
            if (withRecentPage.size() == QUEUES_WITH_RECENT_PAGES) {
                for (LogicalQueue other : withRecentPage) {
                    other.recent = null;
                    other.lessRecent = null;
                }
                withRecentPage.clear();
            }
            withRecentPage.add(queue);
        }
        queue.lessRecent = queue.recent;
        queue.recent = page;
    }
}
