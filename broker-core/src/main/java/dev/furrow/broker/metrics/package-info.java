/** What a broker counts. */
@NullMarked
package dev.furrow.broker.metrics;

import org.jspecify.annotations.NullMarked;
