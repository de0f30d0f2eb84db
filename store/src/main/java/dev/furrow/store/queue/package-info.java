/** Logical queues: the index from offsets to positions, which dispatch derives from the log. */
@NullMarked
package dev.furrow.store.queue;

import org.jspecify.annotations.NullMarked;
