/**
 * The leader's side of consuming: leases, credit and dead letters. It runs on the dispatcher's thread, lives for one
 * leadership, and runs ahead of the committed progress, to which it contributes marks.
 */
@NullMarked
package dev.furrow.broker.consume;

import org.jspecify.annotations.NullMarked;
