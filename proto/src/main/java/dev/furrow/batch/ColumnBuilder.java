package dev.furrow.batch;

import java.util.Arrays;

/** Encodes a {@link Column} in the least width that its numbers need. */
final class ColumnBuilder {
    private static final byte[] NOTHING = {};

    private byte[] array = NOTHING;
    private int width;
    private int count;

    ColumnBuilder(int leastWidth) {
        width = leastWidth;
    }

    void add(long value) {
        if (width < Long.BYTES && value >>> (Byte.SIZE * width) != 0) {
            widen(value);
        }
        if (width > 0) {
            int at = count * width;
            if (at + Long.BYTES > array.length) {
                array = Arrays.copyOf(array, 4 * (at + Long.BYTES));
            }
            Column.LONGS.set(array, at, value);
        }
        count++;
    }

    private void widen(long value) {
        Column old = new Column(array, 0, width);
        width = value < 1 << 8 ? 1 : value < 1 << 16 ? 2 : value < 1L << 32 ? 4 : 8;
        array = new byte[count * width + 2 * Long.BYTES];
        for (int i = 0; i < count; i++) {
            Column.LONGS.set(array, i * width, old.get(i));
        }
    }

    int width() {
        return width;
    }

    int sizeBytes() {
        return count * width;
    }

    void putTo(ByteSink sink) {
        sink.put(array, 0, sizeBytes());
    }
}
