/** Furrow's distribution and SDK. */
@NullMarked
package dev.furrow.bench.furrow;

import org.jspecify.annotations.NullMarked;
