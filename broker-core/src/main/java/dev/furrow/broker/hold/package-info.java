/** Held messages, which are one mechanism for delays and transactions: stored now, and given an offset later. */
@NullMarked
package dev.furrow.broker.hold;

import org.jspecify.annotations.NullMarked;
