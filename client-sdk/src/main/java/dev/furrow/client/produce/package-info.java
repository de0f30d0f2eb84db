/** Internal: gathers messages into batches and requests, and stores each exactly once. */
@NullMarked
package dev.furrow.client.produce;

import org.jspecify.annotations.NullMarked;
