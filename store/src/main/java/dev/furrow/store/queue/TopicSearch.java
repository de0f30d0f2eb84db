package dev.furrow.store.queue;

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
    private final int topicId;
    /** The pages that were in memory, which have no summary yet. */
    private final List<StateCache.QueuePage> recent = new ArrayList<>();
    /** By queue, the offset from which RocksDB has nothing to add, though it may have pages by now. */
    private final Map<Integer, Long> storedEnds = new HashMap<>();

    TopicSearch(StateCache cache, int topicId) {
        this.cache = cache;
        this.topicId = topicId;
    }

    void add(LogicalQueue queue) {
        storedEnds.put(queue.number(), queue.end);
        if (queue.sealed != null) {
            addRecent(queue.number(), queue.sealed);
        }
        if (queue.open != null) {
            addRecent(queue.number(), new IndexPage(queue.open.encode(0, queue.open.size())));
        }
    }

    /**
     * Visits, with its queue, each batch that no summary rules out, until the visitor says false. Each queue's batches
     * come in order.
     */
    public void run(Predicate<byte[]> summary, BiPredicate<Integer, IndexItem> visitor) throws IOException {
        if (!cache.searchPages(topicId, summary, page -> !isStored(page) || visit(page, visitor))) {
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
