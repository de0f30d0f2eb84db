package dev.furrow.store.log;

/**
 * Where one batch of a queue lies.
 *
 * @param offset the offset of the batch's first message
 * @param position where its record starts in the log
 * @param length the length of that record
 * @param weight the batch's length once decompressed
 */
public record IndexItem(long offset, int count, long position, int length, int weight, long timeMillis) {
    public long endOffset() {
        return offset + count;
    }
}
