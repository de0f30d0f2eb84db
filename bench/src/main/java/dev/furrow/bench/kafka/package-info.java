/** Kafka's servers and clients. */
@NullMarked
package dev.furrow.bench.kafka;

import org.jspecify.annotations.NullMarked;
