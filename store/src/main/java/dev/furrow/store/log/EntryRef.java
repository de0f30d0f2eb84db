package dev.furrow.store.log;

import java.nio.ByteBuffer;

/** Names one entry. Checksums are chained, so two logs that hold the same entry agree up to its end. */
public record EntryRef(long position, int length, int crc) {
    /** What an empty log ends with. */
    public static final EntryRef NONE = new EntryRef(0, 0, 0);

    public static final int BYTES = 16;

    public long end() {
        return position + length;
    }

    public ByteBuffer putTo(ByteBuffer out) {
        return out.putLong(position).putInt(length).putInt(crc);
    }

    public static EntryRef getFrom(ByteBuffer in) {
        return new EntryRef(in.getLong(), in.getInt(), in.getInt());
    }
}
