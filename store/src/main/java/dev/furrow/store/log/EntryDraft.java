package dev.furrow.store.log;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The records of an entry that is yet to be written. It refers to their bytes, and copies them only once. */
public final class EntryDraft {
    private sealed interface Part {}

    private record BatchPart(int topicId, int queue, long offset, int count, ByteBuffer batch) implements Part {}

    private record ControlPart(ByteBuffer bytes) implements Part {}

    private final long term;
    private final long timeMillis;
    private final List<Part> parts = new ArrayList<>();
    private int length = Entry.HEADER_BYTES;

    public EntryDraft(long term, long timeMillis) {
        this.term = term;
        this.timeMillis = timeMillis;
    }

    public void addBatch(int topicId, int queue, long offset, int count, ByteBuffer batch) {
        parts.add(new BatchPart(topicId, queue, offset, count, batch));
        length += Entry.BATCH_HEADER_BYTES + batch.remaining();
    }

    public void addControl(byte[] record) {
        parts.add(new ControlPart(ByteBuffer.wrap(record)));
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
        for (Part part : parts) {
            if (part instanceof BatchPart it) {
                Entry.putBatch(out, it.topicId, it.queue, it.offset, it.count, it.batch);
            } else {
                Entry.putControl(out, ((ControlPart) part).bytes);
            }
        }
        return Entry.seal(out, previous, term, timeMillis);
    }
}
