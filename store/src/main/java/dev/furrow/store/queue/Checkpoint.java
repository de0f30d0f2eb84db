package dev.furrow.store.queue;

import com.google.common.collect.ImmutableRangeSet;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.FreedRanges;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * All derived state but the index and the table, as of the end of one entry. It is also the state of a base.
 *
 * <pre>
 * | version:4 | entry:16 | time:8 | {@link FreedRanges} | length:4 | queues | broker's state |
 * </pre>
 */
record Checkpoint(
        EntryRef entry, long timeMillis, ImmutableRangeSet<Long> freed, ByteBuffer queues, ByteBuffer brokerState) {
    /** Covers the layout of the whole cache too. A cache of another version is rebuilt, and a base is refused. */
    private static final int VERSION = 2;

    private static final int FIXED_BYTES = 2 * Integer.BYTES + EntryRef.BYTES + Long.BYTES;

    static Checkpoint empty() {
        return new Checkpoint(EntryRef.NONE, 0, ImmutableRangeSet.of(), ByteBuffer.allocate(0), ByteBuffer.allocate(0));
    }

    static boolean isReadable(byte[] encoded) {
        return encoded.length >= FIXED_BYTES + Integer.BYTES
                && ByteBuffer.wrap(encoded).getInt() == VERSION;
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
        ImmutableRangeSet<Long> freed = FreedRanges.getFrom(in);
        int queueBytes = in.getInt();
        ByteBuffer queues = in.slice(in.position(), queueBytes);
        return new Checkpoint(
                entry,
                timeMillis,
                freed,
                queues,
                in.position(in.position() + queueBytes).slice());
    }

    byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(
                FIXED_BYTES + FreedRanges.sizeBytes(freed) + queues.remaining() + brokerState.remaining());
        FreedRanges.putTo(entry.putTo(out.putInt(VERSION)).putLong(timeMillis), freed);
        return out.putInt(queues.remaining())
                .put(queues.duplicate())
                .put(brokerState.duplicate())
                .array();
    }
}
