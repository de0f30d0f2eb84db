package dev.furrow.batch;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Unsigned little-endian numbers of one width, where they lie. With a width of 0 they are all 0 and take no room. */
final class Column {
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final Column ZEROS = new Column(new byte[0], 0, 0);

    final int width;
    private final byte[] array;
    private final int start;

    Column(byte[] array, int start, int width) {
        this.array = array;
        this.start = start;
        this.width = width;
    }

    /** Takes a column of {@code count} numbers from {@code source}. */
    static Column read(byte[] array, ByteSource source, int width, int count) {
        if (width == 0) {
            return ZEROS;
        }
        if (Integer.bitCount(width) != 1) {
            throw Batch.corrupt("a column of its directory has an impossible width");
        }
        Column column = new Column(array, source.at, width);
        source.skip((long) width * count);
        return column;
    }

    /** A number of 8 bytes that is too large comes out negative. Index -1 gives 0, where a running sum starts. */
    long get(int index) {
        if (width == 0 || index < 0) {
            return 0;
        }
        int at = start + index * width;
        if (width == 1) {
            return array[at] & 0xFF;
        }
        return width == 2 ? (array[at] & 0xFF) | ((array[at + 1] & 0xFF) << 8) : wide(at);
    }

    /** The first index from {@code from} whose number is marked or has no mark at all, or else {@code to}. */
    int find(boolean[] marked, int from, int to) {
        for (int index = from; index < to; index++) {
            long number = width == 1 ? array[start + index] & 0xFF : get(index);
            if (number < 0 || number >= marked.length || marked[(int) number]) {
                return index;
            }
        }
        return to;
    }

    private long wide(int at) {
        return width == 4 ? Integer.toUnsignedLong((int) INTS.get(array, at)) : (long) LONGS.get(array, at);
    }
}
