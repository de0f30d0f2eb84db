package dev.furrow.store.log;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import java.nio.ByteBuffer;

/** Freed positions as they are stored: {@code | count:4 | (from:8 | to:8)... |}, in order and without {@code to}. */
public final class FreedRanges {
    private FreedRanges() {}

    public static int sizeBytes(RangeSet<Long> freed) {
        return Integer.BYTES + 2 * Long.BYTES * freed.asRanges().size();
    }

    public static void putTo(ByteBuffer out, RangeSet<Long> freed) {
        out.putInt(freed.asRanges().size());
        freed.asRanges().forEach(range -> out.putLong(range.lowerEndpoint()).putLong(range.upperEndpoint()));
    }

    public static ImmutableRangeSet<Long> getFrom(ByteBuffer in) {
        ImmutableRangeSet.Builder<Long> freed = ImmutableRangeSet.builder();
        for (int left = in.getInt(); left > 0; left--) {
            freed.add(Range.closedOpen(in.getLong(), in.getLong()));
        }
        return freed.build();
    }
}
