package dev.furrow.client;

import java.time.Duration;

/** A group's definition. */
public record GroupInfo(String name, Duration backoff) {}
