/** Copies the committed log of a running broker, for a follower or a backup: the base, the kept entries, the tail. */
@NullMarked
package dev.furrow.broker.copy;

import org.jspecify.annotations.NullMarked;
