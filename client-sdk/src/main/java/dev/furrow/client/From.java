package dev.furrow.client;

import dev.furrow.client.cluster.Checks;
import java.time.Instant;
import java.util.OptionalLong;

/** Where a reader starts, a seek goes, or a group starts in a topic that is new to it. */
public final class From {
    private static final From EARLIEST = new From(0, OptionalLong.empty());
    private static final From LATEST = new From(Long.MAX_VALUE, OptionalLong.empty());

    private final long timeMillis;
    private final OptionalLong offset;

    private From(long timeMillis, OptionalLong offset) {
        this.timeMillis = timeMillis;
        this.offset = offset;
    }

    public static From earliest() {
        return EARLIEST;
    }

    /** After the last message that is stored by then. */
    public static From latest() {
        return LATEST;
    }

    /** At the first message stored at or after {@code time}. */
    public static From time(Instant time) {
        if (time.isAfter(Instant.ofEpochMilli(Long.MAX_VALUE))) {
            return LATEST;
        }
        return time.isBefore(Instant.EPOCH) ? EARLIEST : new From(time.toEpochMilli(), OptionalLong.empty());
    }

    /** At this offset of each queue. For readers and seeks only. */
    public static From offset(long offset) {
        Checks.require(offset >= 0, "an offset cannot be negative");
        return new From(0, OptionalLong.of(offset));
    }

    /** The time in milliseconds since the epoch: 0 for the earliest message, and the largest value for the end. */
    public long timeMillis() {
        return timeMillis;
    }

    /** Present only if it was made by {@link #offset}. */
    public OptionalLong startOffset() {
        return offset;
    }
}
