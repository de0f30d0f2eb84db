/** Getting messages out of the log: for consumers, for readers, and for a search. */
@NullMarked
package dev.furrow.broker.read;

import org.jspecify.annotations.NullMarked;
