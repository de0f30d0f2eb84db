package dev.furrow.client;

import java.time.Instant;

/** Where a committed transaction's message is, and when it got there. */
public record Committed(int queue, long offset, Instant time) {}
