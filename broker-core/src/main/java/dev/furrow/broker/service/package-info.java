/** The gRPC services: thin adapters that run on network threads, never block, and push back when the broker is full. */
@NullMarked
package dev.furrow.broker.service;

import org.jspecify.annotations.NullMarked;
