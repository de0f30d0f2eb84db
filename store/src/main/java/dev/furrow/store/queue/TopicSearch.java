package dev.furrow.store.queue;

import com.google.common.collect.RangeSet;
import dev.furrow.store.log.IndexItem;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** A topic's index at one moment. Any one thread may search it. */
public final class TopicSearch {
    private final StateCache cache;
    private final CarriedIndex carried;
    private final int topicId;
    private final RangeSet<Long> freed;
    private final Map<Integer, Long> starts = new HashMap<>();
    /** The pages that were in memory, which have no summary yet. */
    private final List<StateCache.QueuePage> recent = new ArrayList<>();
    /** By queue, the offset from which RocksDB has nothing to add, though it may have pages by now. */
    private final Map<Integer, Long> storedEnds = new HashMap<>();

    TopicSearch(StateCache cache, CarriedIndex carried, int topicId, RangeSet<Long> freed) {
        this.carried = carried;
        this.freed = freed;
        this.cache = cache;
        this.topicId = topicId;
    }

    void add(LogicalQueue queue) {
        starts.put(queue.number(), queue.start);
        storedEnds.put(queue.number(), queue.end);
        if (queue.sealed != null) {
            addRecent(queue.number(), queue.sealed);
        }
        if (queue.open != null) {
            addRecent(queue.number(), new IndexPage(queue.open.encode(0, queue.open.size())));
        }
    }

    /**
     * Visits, with its queue, each batch that no summary rules out, until the visitor says false. A batch that has
     * been carried may come twice.
     */
    public void run(Predicate<byte[]> summary, BiPredicate<Integer, IndexItem> kept) throws IOException {
        BiPredicate<Integer, IndexItem> visitor =
                (queue, item) -> item.endOffset() <= starts.getOrDefault(queue, Long.MAX_VALUE)
                        || freed.contains(item.position())
                        || kept.test(queue, item);
        if (!carried.search(topicId, visitor)
                || !cache.searchPages(topicId, summary, page -> !isStored(page) || visit(page, visitor))) {
            return;
        }
        for (StateCache.QueuePage page : recent) {
            if (!visit(page, visitor)) {
                return;
            }
        }
    }

    private void addRecent(int queue, IndexPage page) {
        recent.add(new StateCache.QueuePage(topicId, queue, page));
        storedEnds.merge(queue, page.firstOffset(), Math::min);
    }

    private boolean isStored(StateCache.QueuePage page) {
        return page.page().firstOffset() < storedEnds.getOrDefault(page.queue(), 0L);
    }

    private static boolean visit(StateCache.QueuePage page, BiPredicate<Integer, IndexItem> visitor) {
        for (int index = 0; index < page.page().size(); index++) {
            if (!visitor.test(page.queue(), page.page().item(index))) {
                return false;
            }
        }
        return true;
    }
}
