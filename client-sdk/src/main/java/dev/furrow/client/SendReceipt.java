package dev.furrow.client;

import java.time.Instant;

/** Where a confirmed message is stored. */
public interface SendReceipt {
    String id();

    String topic();

    int queue();

    long offset();

    /** When it was stored, by the leader's clock. */
    Instant time();
}
