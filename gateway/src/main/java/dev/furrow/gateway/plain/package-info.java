/** The unary {@code Messaging} service, for clients that have no batch codec. It uses only the SDK's public API. */
@NullMarked
package dev.furrow.gateway.plain;

import org.jspecify.annotations.NullMarked;
