package dev.furrow.client;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Where a confirmed message is stored. */
public interface SendReceipt {
    String id();

    String topic();

    int queue();

    /** -1 while it is held. */
    long offset();

    /** When it was stored, by the leader's clock. */
    Instant time();

    /** Whether it is delayed or in a transaction, and so has no offset yet. */
    default boolean isHeld() {
        return false;
    }

    /** When it is held: text with which any connection can decide on it. See {@link Furrow#recall}. */
    default @Nullable String handle() {
        return null;
    }

    /** When it is delayed: the time of its delivery, by the leader's clock. */
    default @Nullable Instant due() {
        return null;
    }

    /** Whether its idempotency key was known, so that nothing was stored. This receipt is then the original's. */
    default boolean isDuplicate() {
        return false;
    }
}
