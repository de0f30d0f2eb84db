/** RocketMQ's servers and clients. */
@NullMarked
package dev.furrow.bench.rocketmq;

import org.jspecify.annotations.NullMarked;
