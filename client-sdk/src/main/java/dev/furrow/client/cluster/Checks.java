package dev.furrow.client.cluster;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.client.FurrowException;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Topic;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Refuses a caller's bad arguments with a {@link FurrowException}. */
public final class Checks {
    private Checks() {}

    public static void require(boolean condition, String message) {
        if (!condition) {
            throw new FurrowException(ErrorCode.INVALID_REQUEST, message);
        }
    }

    public static void within(String what, Duration value, Duration min, Duration max) {
        if (value.compareTo(min) < 0 || value.compareTo(max) > 0) {
            throw new FurrowException(
                    ErrorCode.INVALID_REQUEST, what + " must be from " + text(min) + " to " + text(max));
        }
    }

    public static String name(String kind, String name) {
        return get(() -> Names.check(kind, name));
    }

    public static void topicName(String name) {
        get(() -> Names.checkTopic(name));
    }

    public static void bytes(String what, long bytes, int limit) {
        get(() -> {
            Limits.checkBytes(what, bytes, limit);
            return bytes;
        });
    }

    public static int leaseMillis(Duration lease) {
        within("a lease", lease, Limits.LEASE_MIN, Limits.LEASE_MAX);
        return (int) lease.toMillis();
    }

    /** A wait in nanoseconds. One of more than a century is as good as endless, and is cut so that sums fit. */
    public static long waitNanos(Duration wait) {
        require(!wait.isNegative(), "a wait cannot be negative");
        return Math.min(TimeUnit.NANOSECONDS.convert(wait), Long.MAX_VALUE / 2);
    }

    public static void queue(Topic topic, int queue) {
        if (queue < 0 || queue >= topic.getQueues()) {
            throw new FurrowException(
                    ErrorCode.INVALID_REQUEST,
                    "topic %s has no queue %d: its queues are 0 to %d"
                            .formatted(Names.quote(topic.getName()), queue, topic.getQueues() - 1));
        }
    }

    /** Runs code that reports bad input as the API does. */
    public static <T> T get(Supplier<T> checked) {
        try {
            return checked.get();
        } catch (ApiException e) {
            throw FurrowException.of(e);
        }
    }

    /** A duration as the command line writes it. */
    static String text(Duration duration) {
        if (duration.toDays() > 0) {
            return duration.toDays() + "d";
        }
        return duration.toMillis() < 1000
                ? duration.toMillis() + "ms"
                : duration.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
    }
}
