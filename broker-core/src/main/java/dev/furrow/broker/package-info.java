/** One broker: its settings, and the wiring of its store, replication, threads and services. */
@NullMarked
package dev.furrow.broker;

import org.jspecify.annotations.NullMarked;
