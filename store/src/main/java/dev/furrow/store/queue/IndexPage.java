package dev.furrow.store.queue;

import dev.furrow.store.log.IndexItem;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Index items of one queue, as {@code | offset:8 | position:8 | count:2 | length:3 | weight:3 | time:8 |}. */
final class IndexPage {
    private static final int WORDS = 4;
    private static final int SIZE_BITS = 24;
    private static final int SIZE_MASK = (1 << SIZE_BITS) - 1;

    private long[] words;
    private int size;

    IndexPage() {
        this(0);
    }

    /** Has room for somewhat more than this many items. */
    IndexPage(int expected) {
        words = new long[(expected + expected / 8 + 2) * WORDS];
    }

    IndexPage(byte[] encoded) {
        words = new long[encoded.length / Long.BYTES];
        ByteBuffer.wrap(encoded).asLongBuffer().get(words);
        size = words.length / WORDS;
    }

    void add(IndexItem item) {
        int at = size++ * WORDS;
        if (at == words.length) {
            words = Arrays.copyOf(words, 2 * at);
        }
        words[at] = item.offset();
        words[at + 1] = item.position();
        words[at + 2] = ((((long) item.count() << SIZE_BITS) | item.length()) << SIZE_BITS) | item.weight();
        words[at + 3] = item.timeMillis();
    }

    List<IndexItem> items(int from, int to) {
        return IntStream.range(from, to).mapToObj(this::item).toList();
    }

    int size() {
        return size;
    }

    long firstOffset() {
        return words[0];
    }

    long offset(int index) {
        return words[index * WORDS];
    }

    long endOffset() {
        return item(size - 1).endOffset();
    }

    IndexItem item(int index) {
        int at = index * WORDS;
        long sizes = words[at + 2];
        return new IndexItem(
                words[at],
                (int) (sizes >>> (2 * SIZE_BITS)),
                words[at + 1],
                (int) (sizes >>> SIZE_BITS) & SIZE_MASK,
                (int) sizes & SIZE_MASK,
                words[at + 3]);
    }

    /** The index of the last item that starts at or before {@code offset}. */
    int find(long offset) {
        int low = 0;
        int high = size - 1;
        if (words[high * WORDS] <= offset) { // Most readers are at the end.
            return high;
        }
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (words[middle * WORDS] <= offset) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    byte[] encode(int from, int to) {
        ByteBuffer encoded = ByteBuffer.allocate((to - from) * WORDS * Long.BYTES);
        encoded.asLongBuffer().put(words, from * WORDS, (to - from) * WORDS);
        return encoded.array();
    }
}
