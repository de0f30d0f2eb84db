package dev.furrow.broker.consume;

import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.broker.lead.Context;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.v1.Topic;
import java.util.Comparator;
import java.util.concurrent.TimeUnit;

/** Names what holds most of a shard's disk, for whoever is refused because it is full. */
public final class Pins {
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Context context;
    private final Subscriptions subscriptions;
    private String advice = "";
    private long adviceNanos;

    Pins(Context context, Subscriptions subscriptions) {
        this.context = context;
        this.subscriptions = subscriptions;
    }

    /** The refusal, with what to do about it. */
    public ApiException explain(ApiException full) {
        long now = context.clock().nanos();
        if (advice.isEmpty() || now - adviceNanos >= FRESH_NANOS) {
            advice = advise();
            adviceNanos = now;
        }
        return new ApiException(full.code(), full.getMessage() + ": " + advice);
    }

    private String advise() {
        Topic topic = context.state().catalog().topics().stream()
                .max(Comparator.comparingLong(this::bytes))
                .filter(largest -> bytes(largest) > 0)
                .orElse(null);
        if (topic == null) {
            return "no queue holds a message, so free some of the disk, or recall delayed messages";
        }
        String holds = "topic %s holds most, %d KiB".formatted(Names.quote(topic.getName()), bytes(topic) >> 10);
        return subscriptions.of(topic).stream()
                .max(Comparator.comparingLong(Pins::pinned))
                .filter(subscription -> pinned(subscription) > 0)
                .map(subscription -> "%s, and group %s pins %d of its messages: let it catch up, seek it or delete it"
                        .formatted(holds, Names.quote(subscription.group.getName()), pinned(subscription)))
                .orElse(holds + ", and no group pins it: shorten its retention, or add disk space");
    }

    private long bytes(Topic topic) {
        return context.state().queues().withMessages(topic.getId()).stream()
                .mapToLong(LogicalQueue::bytes)
                .sum();
    }

    /** A queue keeps everything from its first unacked message on. */
    private static long pinned(Subscription subscription) {
        return subscription.queues().stream()
                .mapToLong(queue -> queue.queue.end() - queue.firstUnacked(queue.queue.start()))
                .sum();
    }
}
