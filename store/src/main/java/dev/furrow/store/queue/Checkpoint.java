package dev.furrow.store.queue;

import dev.furrow.store.log.EntryRef;
import java.nio.ByteBuffer;

/**
 * All derived state but the index, as of the end of one entry: {@code | version:4 | entry:16 | time:8 | length:4 |
 * queue ends | broker's state |}.
 */
record Checkpoint(EntryRef entry, long timeMillis, ByteBuffer queueEnds, ByteBuffer brokerState) {
    /** Covers the layout of the whole cache. A cache of another version is rebuilt. */
    private static final int VERSION = 1;

    private static final int HEADER_BYTES = 2 * Integer.BYTES + EntryRef.BYTES + Long.BYTES;

    static Checkpoint empty() {
        return new Checkpoint(EntryRef.NONE, 0, ByteBuffer.allocate(0), ByteBuffer.allocate(0));
    }

    static boolean isReadable(byte[] encoded) {
        return encoded.length >= HEADER_BYTES && ByteBuffer.wrap(encoded).getInt() == VERSION;
    }

    static Checkpoint decode(byte[] encoded) {
        ByteBuffer in = ByteBuffer.wrap(encoded).position(Integer.BYTES);
        EntryRef entry = EntryRef.getFrom(in);
        long timeMillis = in.getLong();
        int endsBytes = in.getInt();
        ByteBuffer ends = in.slice(HEADER_BYTES, endsBytes);
        return new Checkpoint(
                entry, timeMillis, ends, in.position(HEADER_BYTES + endsBytes).slice());
    }

    byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + queueEnds.remaining() + brokerState.remaining());
        entry.putTo(out.putInt(VERSION)).putLong(timeMillis).putInt(queueEnds.remaining());
        return out.put(queueEnds.duplicate()).put(brokerState.duplicate()).array();
    }
}
