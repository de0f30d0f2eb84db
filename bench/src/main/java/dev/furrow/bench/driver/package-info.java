/** What the workloads ask of a system, and the means to start one. */
@NullMarked
package dev.furrow.bench.driver;

import org.jspecify.annotations.NullMarked;
