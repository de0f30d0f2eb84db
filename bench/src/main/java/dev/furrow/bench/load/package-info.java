/** The workloads and their checks, written once for all systems. */
@NullMarked
package dev.furrow.bench.load;

import org.jspecify.annotations.NullMarked;
