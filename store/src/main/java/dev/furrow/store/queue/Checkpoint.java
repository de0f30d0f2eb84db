package dev.furrow.store.queue;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Set;

/**
 * All derived state but the index and the table, as of the end of one entry. It is also the state of a base.
 *
 * <pre>
 * | version:4 | entry:16 | time:8 | count:4 | freed ranges, each from:8 to:8 | length:4 | queues | broker's state |
 * </pre>
 */
record Checkpoint(
        EntryRef entry, long timeMillis, ImmutableRangeSet<Long> freed, ByteBuffer queues, ByteBuffer brokerState) {
    /** Covers the layout of the whole cache too. A cache of another version is rebuilt. */
    private static final int VERSION = 2;

    private static final int FIXED_BYTES = 3 * Integer.BYTES + EntryRef.BYTES + Long.BYTES;

    static Checkpoint empty() {
        return new Checkpoint(EntryRef.NONE, 0, ImmutableRangeSet.of(), ByteBuffer.allocate(0), ByteBuffer.allocate(0));
    }

    static boolean isReadable(byte[] encoded) {
        return encoded.length >= FIXED_BYTES && ByteBuffer.wrap(encoded).getInt() == VERSION;
    }

    static Checkpoint of(Base base) throws IOException {
        if (!isReadable(base.state())) {
            throw new IOException("the log's base has an unknown format: use the version of Furrow that wrote it");
        }
        return decode(base.state());
    }

    static Checkpoint decode(byte[] encoded) {
        ByteBuffer in = ByteBuffer.wrap(encoded).position(Integer.BYTES);
        EntryRef entry = EntryRef.getFrom(in);
        long timeMillis = in.getLong();
        ImmutableRangeSet.Builder<Long> freed = ImmutableRangeSet.builder();
        for (int ranges = in.getInt(); ranges > 0; ranges--) {
            freed.add(Range.closedOpen(in.getLong(), in.getLong()));
        }
        int queueBytes = in.getInt();
        ByteBuffer queues = in.slice(in.position(), queueBytes);
        return new Checkpoint(
                entry,
                timeMillis,
                freed.build(),
                queues,
                in.position(in.position() + queueBytes).slice());
    }

    byte[] encode() {
        Set<Range<Long>> ranges = freed.asRanges();
        ByteBuffer out = ByteBuffer.allocate(
                FIXED_BYTES + 2 * Long.BYTES * ranges.size() + queues.remaining() + brokerState.remaining());
        entry.putTo(out.putInt(VERSION)).putLong(timeMillis).putInt(ranges.size());
        ranges.forEach(range -> out.putLong(range.lowerEndpoint()).putLong(range.upperEndpoint()));
        return out.putInt(queues.remaining())
                .put(queues.duplicate())
                .put(brokerState.duplicate())
                .array();
    }
}
