package dev.furrow.broker.consume;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Empty;
import dev.furrow.api.ApiException;
import dev.furrow.api.Placement;
import dev.furrow.broker.lead.Context;
import dev.furrow.broker.state.Lookup;
import dev.furrow.broker.state.Marks;
import dev.furrow.store.queue.LogicalQueues;
import dev.furrow.v1.Filter;
import dev.furrow.v1.Group;
import dev.furrow.v1.RedriveRequest;
import dev.furrow.v1.RedriveResponse;
import dev.furrow.v1.SeekRequest;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** An operator's changes to a group's progress. */
public final class Steering {
    private final Context context;
    private final Subscriptions subscriptions;
    private final LogicalQueues index;

    Steering(Context context, Subscriptions subscriptions) {
        this.context = context;
        this.subscriptions = subscriptions;
        index = context.state().queues();
    }

    public CompletableFuture<Empty> seek(SeekRequest request) throws IOException {
        Lookup lookup = context.lookup(request.getCatalog());
        Group group = lookup.group(request.getGroupId());
        Topic topic = lookup.topic(request.getTopicId());
        if (request.hasQueue()) {
            Lookup.checkQueue(topic, request.getQueue(), context.shard());
        }
        if (request.getTargetCase() == SeekRequest.TargetCase.TARGET_NOT_SET) {
            throw ApiException.invalid("a seek needs a time or an offset");
        }
        if (Placement.countOn(topic, context.shard()) == 0) {
            return completedFuture(Empty.getDefaultInstance());
        }
        Subscription subscription = subscriptions.findOrStart(group, topic, Filter.getDefaultInstance(), 0);
        Marks marks = new Marks();
        for (QueueLeases queue : subscription.queues()) {
            if (!request.hasQueue() || request.getQueue() == queue.queue.number()) {
                long end = queue.queue.end();
                long offset = request.getOffset() < 0 ? end : Math.min(request.getOffset(), end);
                long target = request.hasOffset() ? offset : index.offsetAt(queue.queue, request.getTimeMillis());
                queue.seek(Math.max(subscriptions.start(queue.queue), target), marks);
            }
        }
        return subscription.log(marks).thenApply(committed -> Empty.getDefaultInstance());
    }

    public CompletableFuture<RedriveResponse> redrive(RedriveRequest request) throws IOException {
        Lookup lookup = context.lookup(request.getCatalog());
        Group group = lookup.group(request.getGroupId());
        Topic topic = lookup.topic(group.getDeadLetterTopicId());
        if (Placement.countOn(topic, context.shard()) == 0) {
            return completedFuture(RedriveResponse.getDefaultInstance());
        }
        QueueLeases dead = subscriptions
                .findOrStart(group, topic, Filter.getDefaultInstance(), 0)
                .queues()
                .get(0);
        long until = Math.min(dead.queue.end(), request.hasUntilOffset() ? request.getUntilOffset() : Long.MAX_VALUE);
        return new Redrive(context, subscriptions, dead, until).run();
    }
}
