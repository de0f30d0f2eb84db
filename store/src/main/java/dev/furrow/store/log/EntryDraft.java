package dev.furrow.store.log;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The records of an entry that is yet to be written. It refers to their bytes, and copies them only once. */
public final class EntryDraft {
    private final long term;
    private final long timeMillis;
    private final List<Consumer<ByteBuffer>> parts = new ArrayList<>();
    private int length = Entry.HEADER_BYTES;

    public EntryDraft(long term, long timeMillis) {
        this.term = term;
        this.timeMillis = timeMillis;
    }

    public void addBatch(QueuedBatch batch, long offset) {
        parts.add(out -> Entry.putBatch(out, batch, offset));
        length += Entry.BATCH_HEADER_BYTES + batch.bytes().remaining();
    }

    public void addHeld(QueuedBatch batch, long number, long dueMillis) {
        parts.add(out -> Entry.putHeld(out, batch, number, dueMillis));
        length += Entry.BATCH_HEADER_BYTES + batch.bytes().remaining() + Entry.TIME_BYTES;
    }

    public void addCarried(QueuedBatch batch, long offset, long storedMillis) {
        parts.add(out -> Entry.putCarried(out, batch, offset, storedMillis));
        length += Entry.BATCH_HEADER_BYTES + batch.bytes().remaining() + Entry.TIME_BYTES;
    }

    public void addControl(byte[] record) {
        parts.add(out -> Entry.putControl(out, ByteBuffer.wrap(record)));
        length += Entry.CONTROL_HEADER_BYTES + record.length;
    }

    public long timeMillis() {
        return timeMillis;
    }

    public int length() {
        return length;
    }

    public boolean isEmpty() {
        return parts.isEmpty();
    }

    /** Writes the entry that follows {@code previous}, at the position of {@code target}, which does not move. */
    public EntryRef writeTo(ByteBuffer target, EntryRef previous) {
        ByteBuffer out = target.slice(target.position(), length).position(Entry.HEADER_BYTES);
        parts.forEach(part -> part.accept(out));
        return Entry.seal(out, previous, term, timeMillis);
    }
}
