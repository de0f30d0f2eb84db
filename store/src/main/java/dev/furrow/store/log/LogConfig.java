package dev.furrow.store.log;

import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;

/**
 * How a log is written. None of it is part of the format, so it may differ between starts and between replicas.
 *
 * @param segmentBytes the size of new segments; an entry that is larger gets a segment of its own size
 */
public record LogConfig(FlushMode flush, AppendMode append, int segmentBytes) {}
