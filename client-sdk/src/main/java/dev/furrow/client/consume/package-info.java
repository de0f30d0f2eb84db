/** Internal: leases messages by stream or by pull, and carries settlements back as ranges. */
@NullMarked
package dev.furrow.client.consume;

import org.jspecify.annotations.NullMarked;
