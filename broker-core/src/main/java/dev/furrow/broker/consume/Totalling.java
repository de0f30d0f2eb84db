package dev.furrow.broker.consume;

import static java.util.Objects.requireNonNull;

import dev.furrow.broker.lead.Context;
import dev.furrow.broker.state.ShardState;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.v1.SubscriptionTotals;
import dev.furrow.v1.Topic;
import dev.furrow.v1.TopicTotals;
import dev.furrow.v1.TotalsRequest;
import dev.furrow.v1.TotalsResponse;
import java.util.Arrays;

/** Counts one page of a shard's topics and subscriptions, from its committed state in memory. */
public final class Totalling {
    /** A page ends after about this many ids and queues, since no message is handed out meanwhile. */
    private static final int STEPS_MAX = 10_000;

    private final Context context;
    private final ShardState state;
    private final Subscriptions subscriptions;
    private final TotalsResponse.Builder page = TotalsResponse.newBuilder();
    private long steps;

    Totalling(Context context, Subscriptions subscriptions) {
        this.context = context;
        this.subscriptions = subscriptions;
        state = context.state();
    }

    public TotalsResponse page(TotalsRequest request) {
        context.lookup(request.getCatalog());
        int id = request.getAfterId();
        for (; Integer.compareUnsigned(id, request.getLastId()) < 0 && steps < STEPS_MAX; steps++) {
            Topic topic = state.catalog().topic(++id);
            if (topic != null) {
                count(topic);
            }
            for (int topicId : state.topicsOf(id)) {
                count(id, requireNonNull(state.catalog().topic(topicId)));
            }
        }
        return page.setLastId(id).build();
    }

    private void count(Topic topic) {
        steps += topic.getQueues();
        long stored = Arrays.stream(state.queues().ends(topic.getId(), topic.getQueues()))
                .sum();
        if (stored > 0) {
            TopicTotals.Builder totals =
                    page.addTopicsBuilder().setTopicId(topic.getId()).setStored(stored);
            for (LogicalQueue queue : state.queues().withMessages(topic.getId())) {
                totals.setMessages(totals.getMessages() + queue.end() - queue.start())
                        .setBytes(totals.getBytes() + queue.bytes());
            }
        }
    }

    private void count(int groupId, Topic topic) {
        steps += topic.getQueues();
        ShardState.Subscribed subscribed = requireNonNull(state.subscribed(groupId, topic.getId()));
        long[] ends = state.queues().ends(topic.getId(), topic.getQueues());
        long backlog = 0;
        for (int number = 0; number < ends.length; number++) {
            if (ends[number] > 0) {
                backlog += subscribed.progress(number).backlog(state.queues().queue(topic.getId(), number));
            }
        }
        page.addSubscriptions(SubscriptionTotals.newBuilder()
                .setGroupId(groupId)
                .setTopicId(topic.getId())
                .setBacklog(backlog)
                .setDone(Arrays.stream(ends).sum() - backlog)
                .setConsumers(subscriptions.consumers(groupId, topic.getId())));
    }
}
