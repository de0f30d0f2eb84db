/** Wires a broker or a name server to its folder, its gRPC port and its HTTP port. */
@NullMarked
package dev.furrow.node;

import org.jspecify.annotations.NullMarked;
