package dev.furrow.store.log;

import java.nio.ByteBuffer;

/**
 * A batch on its way into the log, which does not look inside it.
 *
 * @param weight its length once decompressed
 */
public record QueuedBatch(int topicId, int queue, int count, int weight, ByteBuffer bytes) {}
