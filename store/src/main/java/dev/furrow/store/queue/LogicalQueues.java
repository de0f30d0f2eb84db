package dev.furrow.store.queue;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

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

    private final StateCache cache;
    /** By topic id and queue number. A queue that was never used or asked for is null. */
    private final Map<Integer, LogicalQueue[]> topics = new HashMap<>();

    private List<LogicalQueue> withOpenPage = new ArrayList<>();
    private List<LogicalQueue> withSealedPage = List.of();
    private List<Integer> droppedTopics = new ArrayList<>();
    private final List<LogicalQueue> withRecentPage = new ArrayList<>();
    private int openItems;

    /** Restores the queues from what {@link #encodeEnds} gave. */
    LogicalQueues(StateCache cache, ByteBuffer ends) {
        this.cache = cache;
        while (ends.hasRemaining()) {
            queue(ends.getInt(), ends.getInt()).end = ends.getLong();
        }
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

    /** Visits the batches from the one that holds {@code offset}, until the queue ends or the visitor says false. */
    public void scan(LogicalQueue queue, long offset, Predicate<IndexItem> visitor) throws IOException {
        for (long next = offset; next < queue.end; ) {
            IndexPage page = page(queue, next);
            for (int index = page.find(next); index < page.size(); index++) {
                IndexItem item = page.item(index);
                if (!visitor.test(item)) {
                    return;
                }
                next = item.endOffset();
            }
        }
    }

    /** The offset of the first message stored at or after a time, or the queue's end if there is none. */
    public long offsetAt(LogicalQueue queue, long timeMillis) throws IOException {
        if (timeMillis == Long.MAX_VALUE) {
            return queue.end;
        }
        long low = 0;
        long high = timeMillis <= 0 ? 0 : queue.end;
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
        IndexPage page = page(queue, offset);
        return page.item(page.find(offset));
    }

    /** A topic's index as it is now, for another thread to search. */
    public TopicSearch search(int topicId) {
        TopicSearch search = new TopicSearch(cache, topicId);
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
        IndexPage page = queue.open;
        if (page == null) {
            page = new IndexPage();
            queue.open = page;
            withOpenPage.add(queue);
        }
        page.add(item);
        queue.end = item.endOffset();
        openItems++;
        return queue;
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
            if (page != null) {
                pages.add(new StateCache.QueuePage(queue.topicId(), queue.number(), page));
            }
            queue.sealed = page;
            queue.open = null;
        }
        StateCache.IndexChanges changes = new StateCache.IndexChanges(pages, droppedTopics);
        withSealedPage = withOpenPage;
        withOpenPage = new ArrayList<>();
        droppedTopics = new ArrayList<>();
        openItems = 0;
        return changes;
    }

    /** {@code | topic id:4 | queue:4 | end:8 |} for each queue that has messages. */
    ByteBuffer encodeEnds() {
        List<LogicalQueue> used = topics.values().stream()
                .flatMap(Arrays::stream)
                .filter(queue -> queue != null && queue.end > 0)
                .toList();
        ByteBuffer ends = ByteBuffer.allocate(used.size() * (2 * Integer.BYTES + Long.BYTES));
        used.forEach(
                queue -> ends.putInt(queue.topicId()).putInt(queue.number()).putLong(queue.end));
        return ends.flip();
    }

    private IndexPage page(LogicalQueue queue, long offset) throws IOException {
        checkArgument(offset >= 0 && offset < queue.end, "offset %s of a queue that ends at %s", offset, queue.end);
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
