package dev.furrow.store.log;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The format of an entry and its records. Numbers are big-endian.
 *
 * <pre>
 * entry:          | crc32c:4 | length:4 | version:4 | previous crc32c:4 | position:8 | term:8 | time:8 | records |
 * batch record:   | 1 | length:4 | topic id:4 | queue:4 | offset:8 | count:2 | weight:4 | batch |
 * held record:    | 3 | length:4 | topic id:4 | queue:4 | number:8 | count:2 | weight:4 | batch | due:8 |
 * carried record: | 4 | length:4 | topic id:4 | queue:4 | offset:8 | count:2 | weight:4 | batch | time:8 |
 * control record: | 2 | length:4 | bytes that only the broker reads |
 * </pre>
 *
 * The weight is the batch's length once decompressed. Lengths include their header, and the checksum covers all that
 * follows it. An entry names its own position and the checksum of the entry before, so bytes left over from a
 * truncation never pass for the next entry. Pages reach the disk in any order, so recovery trusts nothing but the
 * checksum.
 */
public final class Entry {
    public static final int HEADER_BYTES = 40;
    public static final int BATCH_HEADER_BYTES = 27;

    static final int TIME_BYTES = 8;
    static final int CONTROL_HEADER_BYTES = 5;

    private static final int VERSION = 1;
    private static final byte BATCH = 1;
    private static final byte CONTROL = 2;
    private static final byte HELD = 3;
    private static final byte CARRIED = 4;

    private static final int LENGTH_AT = 4;
    private static final int VERSION_AT = 8;
    private static final int PREVIOUS_AT = 12;
    private static final int POSITION_AT = 16;
    private static final int TERM_AT = 24;
    private static final int TIME_AT = 32;

    private static final int RECORD_LENGTH_AT = 1;
    private static final int TOPIC_AT = 5;
    private static final int QUEUE_AT = 9;
    private static final int OFFSET_AT = 13;
    private static final int COUNT_AT = 21;
    private static final int WEIGHT_AT = 23;

    /** Takes the records of an entry, in order. */
    public interface Visitor {
        void batch(int topicId, int queue, IndexItem item);

        /** A later copy of a batch, with the time at which that was stored. */
        void carried(int topicId, int queue, IndexItem item);

        /** A batch that has no offsets yet. Its number stands where the offset would. */
        void held(int topicId, int queue, IndexItem item, long dueMillis);

        void control(ByteBuffer record);
    }

    private Entry() {}

    // Every method takes a buffer whose index 0 is the start of the entry or record.

    /** The entry that {@code bytes} start with, if it is intact and says that it lies at {@code position}. */
    static @Nullable EntryRef check(ByteBuffer bytes, long position) {
        if (!startsAt(bytes, position)) {
            return null;
        }
        EntryRef entry = ref(bytes);
        boolean intact = entry.length() >= HEADER_BYTES
                && entry.length() <= bytes.limit()
                && entry.crc() == checksum(bytes, entry.length());
        if (intact && bytes.getInt(VERSION_AT) != VERSION) {
            throw new UncheckedIOException(new IOException("the entry at position " + position
                    + " has the format version " + bytes.getInt(VERSION_AT) + ", and this version reads only " + VERSION
                    + ": use the version of Furrow that wrote it"));
        }
        return intact ? entry : null;
    }

    /** Whether {@code bytes} start with a header that names {@code position}. */
    static boolean startsAt(ByteBuffer bytes, long position) {
        return startsAt(bytes, 0, position);
    }

    static boolean startsAt(ByteBuffer bytes, int index, long position) {
        return bytes.limit() - index >= HEADER_BYTES && bytes.getLong(index + POSITION_AT) == position;
    }

    /** The entry that {@code bytes} start with, if it is intact and comes right after {@code previous}. */
    static @Nullable EntryRef checkAfter(ByteBuffer bytes, EntryRef previous) {
        EntryRef entry = check(bytes, previous.end());
        return entry != null && follows(bytes, previous) ? entry : null;
    }

    /** Whether an entry says that it comes right after {@code previous}. */
    public static boolean follows(ByteBuffer entry, EntryRef previous) {
        return entry.getLong(POSITION_AT) == previous.end() && entry.getInt(PREVIOUS_AT) == previous.crc();
    }

    /** Whether {@code bytes} start with that very entry, undamaged. */
    public static boolean isIntact(ByteBuffer bytes, EntryRef entry) {
        return entry.equals(check(bytes, entry.position()));
    }

    public static EntryRef ref(ByteBuffer entry) {
        return new EntryRef(entry.getLong(POSITION_AT), entry.getInt(LENGTH_AT), entry.getInt(0));
    }

    public static long term(ByteBuffer entry) {
        return entry.getLong(TERM_AT);
    }

    public static long timeMillis(ByteBuffer entry) {
        return entry.getLong(TIME_AT);
    }

    /** Visits the records of an intact entry. */
    public static void visit(ByteBuffer entry, Visitor visitor) {
        EntryRef ref = ref(entry);
        int length;
        for (int at = HEADER_BYTES; at < ref.length(); at += length) {
            length = entry.getInt(at + RECORD_LENGTH_AT);
            switch (entry.get(at)) {
                case BATCH ->
                    visitor.batch(
                            entry.getInt(at + TOPIC_AT),
                            entry.getInt(at + QUEUE_AT),
                            item(entry, at, length, timeMillis(entry)));
                case CARRIED ->
                    visitor.carried(
                            entry.getInt(at + TOPIC_AT),
                            entry.getInt(at + QUEUE_AT),
                            item(entry, at, length - TIME_BYTES, entry.getLong(at + length - TIME_BYTES)));
                case HELD ->
                    visitor.held(
                            entry.getInt(at + TOPIC_AT),
                            entry.getInt(at + QUEUE_AT),
                            item(entry, at, length - TIME_BYTES, timeMillis(entry)),
                            entry.getLong(at + length - TIME_BYTES));
                case CONTROL -> visitor.control(entry.slice(at + CONTROL_HEADER_BYTES, length - CONTROL_HEADER_BYTES));
                default -> throw new IllegalStateException("unknown record at position " + (ref.position() + at));
            }
        }
    }

    private static IndexItem item(ByteBuffer entry, int at, int length, long timeMillis) {
        return new IndexItem(
                entry.getLong(at + OFFSET_AT),
                entry.getChar(at + COUNT_AT),
                entry.getLong(POSITION_AT) + at,
                length,
                entry.getInt(at + WEIGHT_AT),
                timeMillis);
    }

    /** Whether {@code record} is the batch that an index says it is. */
    public static boolean isBatch(ByteBuffer record, int topicId, int queue, long offset) {
        return (record.get(0) == BATCH || record.get(0) == HELD || record.get(0) == CARRIED)
                && record.getInt(TOPIC_AT) == topicId
                && record.getInt(QUEUE_AT) == queue
                && record.getLong(OFFSET_AT) == offset;
    }

    static void putBatch(ByteBuffer out, QueuedBatch batch, long offset) {
        putBatch(out.put(BATCH).putInt(BATCH_HEADER_BYTES + batch.bytes().remaining()), offset, batch);
    }

    static void putHeld(ByteBuffer out, QueuedBatch batch, long number, long dueMillis) {
        putTimed(out.put(HELD), batch, number, dueMillis);
    }

    static void putCarried(ByteBuffer out, QueuedBatch batch, long offset, long timeMillis) {
        putTimed(out.put(CARRIED), batch, offset, timeMillis);
    }

    private static void putTimed(ByteBuffer out, QueuedBatch batch, long offset, long millis) {
        putBatch(out.putInt(BATCH_HEADER_BYTES + batch.bytes().remaining() + TIME_BYTES), offset, batch);
        out.putLong(millis);
    }

    private static void putBatch(ByteBuffer out, long offset, QueuedBatch batch) {
        out.putInt(batch.topicId()).putInt(batch.queue()).putLong(offset);
        putAll(out.putChar((char) batch.count()).putInt(batch.weight()), batch.bytes());
    }

    static void putControl(ByteBuffer out, ByteBuffer record) {
        putAll(out.put(CONTROL).putInt(CONTROL_HEADER_BYTES + record.remaining()), record);
    }

    /** Fills in the header of an entry whose records are in place and fill {@code out}. */
    static EntryRef seal(ByteBuffer out, EntryRef previous, long term, long timeMillis) {
        out.putInt(LENGTH_AT, out.limit()).putInt(VERSION_AT, VERSION).putInt(PREVIOUS_AT, previous.crc());
        out.putLong(POSITION_AT, previous.end()).putLong(TERM_AT, term).putLong(TIME_AT, timeMillis);
        return ref(out.putInt(0, checksum(out, out.limit())));
    }

    private static void putAll(ByteBuffer out, ByteBuffer bytes) {
        out.put(out.position(), bytes, bytes.position(), bytes.remaining());
        out.position(out.position() + bytes.remaining());
    }

    private static int checksum(ByteBuffer entry, int length) {
        CRC32C crc = new CRC32C();
        crc.update(entry.slice(LENGTH_AT, length - LENGTH_AT));
        return (int) crc.getValue();
    }
}
