/** How Furrow uses gRPC: addresses, channel and server settings, marshalling and statuses. */
@NullMarked
package dev.furrow.rpc;

import org.jspecify.annotations.NullMarked;
