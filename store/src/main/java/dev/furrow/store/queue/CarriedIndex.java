package dev.furrow.store.queue;

import dev.furrow.store.log.IndexItem;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Where carried batches lie now, as rows {@code | 'C' | topic id:4 | queue:4 | last offset:8 |} of the table, each an
 * {@link IndexPage} of one item. A row wins over the queue's pages, which are therefore never rewritten.
 */
final class CarriedIndex {
    private static final byte CARRIED = 'C';
    private static final int QUEUE_AT = 5;
    private static final int ROWS_PER_READ = 16;

    private final Table table;

    CarriedIndex(Table table) {
        this.table = table;
    }

    void put(LogicalQueue queue, IndexItem item) {
        IndexPage page = new IndexPage();
        page.add(item);
        table.put(key(queue, item.endOffset() - 1), page.encode(0, 1));
        queue.carriedStart = queue.hasCarried() ? Math.min(queue.carriedStart, item.offset()) : item.offset();
        queue.carriedEnd = Math.max(queue.carriedEnd, item.endOffset());
    }

    /** The first few carried batches that end after {@code offset}, or null if there is none. */
    @Nullable
    IndexPage from(LogicalQueue queue, long offset) throws IOException {
        if (offset >= queue.carriedEnd) {
            return null;
        }
        IndexPage page = new IndexPage();
        table.scan(key(queue, offset), key(queue, queue.carriedEnd), (key, row) -> {
            page.add(new IndexPage(row).item(0));
            return page.size() < ROWS_PER_READ;
        });
        return page.size() == 0 ? null : page;
    }

    /** The carried batch that ends at {@code endOffset}. */
    @Nullable
    IndexItem endingAt(LogicalQueue queue, long endOffset) throws IOException {
        byte[] row = endOffset > queue.carriedEnd ? null : table.get(key(queue, endOffset - 1));
        return row == null ? null : new IndexPage(row).item(0);
    }

    /** Visits a topic's carried batches, until the visitor says false. Any thread may call it. */
    boolean search(int topicId, BiPredicate<Integer, IndexItem> visitor) throws IOException {
        return table.scan(
                key(topicId, 0, 0),
                key(topicId + 1, 0, 0),
                (key, row) -> visitor.test(ByteBuffer.wrap(key).getInt(QUEUE_AT), new IndexPage(row).item(0)));
    }

    /** Each deletion of a range slows RocksDB's reads for a while, so rows wait until half of them can go. */
    void dropBefore(LogicalQueue queue, long offset) {
        if (offset > (queue.carriedStart + queue.carriedEnd) >>> 1) {
            table.deleteRange(key(queue, 0), key(queue, offset));
            queue.carriedStart = offset < queue.carriedEnd ? offset : 0;
            queue.carriedEnd = offset < queue.carriedEnd ? queue.carriedEnd : 0;
        }
    }

    void dropTopic(int topicId) {
        table.deleteRange(key(topicId, 0, 0), key(topicId + 1, 0, 0));
    }

    private static byte[] key(LogicalQueue queue, long offset) {
        return key(queue.topicId(), queue.number(), offset);
    }

    private static byte[] key(int topicId, int queue, long offset) {
        return StateCache.key(CARRIED, topicId, queue, offset);
    }
}
