/** Internal: finds each shard's leader and carries calls and streams to it. */
@NullMarked
package dev.furrow.client.cluster;

import org.jspecify.annotations.NullMarked;
