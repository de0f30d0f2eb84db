package dev.furrow.client;

import dev.furrow.api.Names;
import java.time.Duration;

/** A group's definition. See {@link GroupSettings}. */
public record GroupInfo(String name, Duration backoff, Ordering ordering, int maxAttempts, boolean paused) {
    public String deadLetterTopic() {
        return name + Names.DEAD_LETTER_SUFFIX;
    }
}
