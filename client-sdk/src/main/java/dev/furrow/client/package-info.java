/**
 * Furrow's Java SDK. Start at {@link dev.furrow.client.Furrow}. The packages below this one are internal, except for
 * {@code tracing}.
 */
@NullMarked
package dev.furrow.client;

import org.jspecify.annotations.NullMarked;
