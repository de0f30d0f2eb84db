package dev.furrow.store.queue;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** Consecutive index items of one queue, packed as {@code | offset:8 | position:8 | count:4 | length:4 | time:8 |}. */
final class IndexPage {
    private static final int WORDS = 4;

    private long[] words;
    private int size;

    IndexPage() {
        words = new long[2 * WORDS];
    }

    IndexPage(byte[] encoded) {
        words = new long[encoded.length / Long.BYTES];
        ByteBuffer.wrap(encoded).asLongBuffer().get(words);
        size = words.length / WORDS;
    }

    void add(long offset, int count, long position, int length, long timeMillis) {
        int at = size++ * WORDS;
        if (at == words.length) {
            words = Arrays.copyOf(words, 2 * at);
        }
        words[at] = offset;
        words[at + 1] = position;
        words[at + 2] = ((long) count << Integer.SIZE) | length;
        words[at + 3] = timeMillis;
    }

    int size() {
        return size;
    }

    long firstOffset() {
        return words[0];
    }

    IndexItem item(int index) {
        int at = index * WORDS;
        long sizes = words[at + 2];
        return new IndexItem(words[at], (int) (sizes >>> Integer.SIZE), words[at + 1], (int) sizes, words[at + 3]);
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
