/** The workloads of Furrow's messaging model. They use its SDK directly, so no peer runs them. */
@NullMarked
package dev.furrow.bench.messaging;

import org.jspecify.annotations.NullMarked;
