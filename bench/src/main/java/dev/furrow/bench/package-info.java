/** The benchmark command: runs each row on each system in a JVM of its own, and reports the results. */
@NullMarked
package dev.furrow.bench;

import org.jspecify.annotations.NullMarked;
