package dev.furrow.store.queue;

/**
 * Where one batch of a queue lies.
 *
 * @param offset the offset of the batch's first message
 * @param position where its record starts in the log
 * @param length the length of that record
 */
public record IndexItem(long offset, int count, long position, int length, long timeMillis) {
    public long endOffset() {
        return offset + count;
    }
}
