/** The CommitLog: one series of checksummed entries, in memory-mapped segment files. */
@NullMarked
package dev.furrow.store.log;

import org.jspecify.annotations.NullMarked;
