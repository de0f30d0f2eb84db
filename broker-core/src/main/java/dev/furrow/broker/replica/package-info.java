/** Who may append to the log, and when an entry is committed. */
@NullMarked
package dev.furrow.broker.replica;

import org.jspecify.annotations.NullMarked;
