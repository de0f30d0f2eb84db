package dev.furrow.client;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Settings for a group. What is left out takes its default in a new group, and stays as it is in an update. */
public record GroupSettings(
        @Nullable Ordering ordering,
        @Nullable Integer maxAttempts,
        @Nullable Duration backoff) {
    /** With everything left out. */
    public static GroupSettings of() {
        return new GroupSettings(null, null, null);
    }

    /** None by default. */
    public GroupSettings ordering(Ordering ordering) {
        return new GroupSettings(ordering, maxAttempts, backoff);
    }

    /** The deliveries after which a message is a dead letter: 16 by default. */
    public GroupSettings maxAttempts(int maxAttempts) {
        return new GroupSettings(ordering, maxAttempts, backoff);
    }

    /** The wait before a failed message's second attempt: a second by default. It doubles with each attempt. */
    public GroupSettings backoff(Duration backoff) {
        return new GroupSettings(ordering, maxAttempts, backoff);
    }
}
