package dev.furrow.broker.consume;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Empty;
import dev.furrow.api.ApiException;
import dev.furrow.api.Placement;
import dev.furrow.broker.lead.Context;
import dev.furrow.broker.read.Parcel;
import dev.furrow.broker.state.Lookup;
import dev.furrow.broker.state.Marks;
import dev.furrow.store.queue.LogicalQueues;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Filter;
import dev.furrow.v1.Group;
import dev.furrow.v1.RedriveRequest;
import dev.furrow.v1.RedriveResponse;
import dev.furrow.v1.SeekRequest;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** An operator's changes to a group's progress. */
public final class Steering {
    /** Keeps a redrive's marks within one record, so that each dead letter and its origin change together. */
    private static final int REDRIVE_MESSAGES = 5000;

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
                queue.seek(request.hasOffset() ? offset : index.offsetAt(queue.queue, request.getTimeMillis()), marks);
            }
        }
        return subscription.log(marks).thenApply(committed -> Empty.getDefaultInstance());
    }

    /** The group acks its own dead letters, in the record that makes their origins ready again. */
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
        Parcel parcel = new Parcel(REDRIVE_MESSAGES, Parcel.ANSWER_BYTES);
        for (long at = dead.firstUnacked(0); at < until && !parcel.isFull(); at = dead.firstUnacked(at + 1)) {
            parcel.add(index, dead.queue, at, at + 1, Parcel.Label.NONE);
        }
        CompletableFuture<Map<Long, Origin>> read = context.courier().scan(shelf -> {
            Map<Long, Origin> origins = new LinkedHashMap<>();
            shelf.forEachMessage(
                    parcel, true, (piece, offset, message) -> origins.put(offset, Origin.of(message)) == null);
            return origins;
        });
        return context.then(read, origins -> revive(dead, origins, until));
    }

    private CompletableFuture<RedriveResponse> revive(QueueLeases dead, Map<Long, Origin> origins, long until) {
        Marks marks = new Marks();
        int count = 0;
        for (Map.Entry<Long, Origin> letter : origins.entrySet()) {
            long offset = letter.getKey();
            if (dead.standing(offset) == null) {
                continue; // Another redrive was quicker.
            }
            Origin origin = letter.getValue();
            QueueLeases queue = subscriptions.find(dead.subscription.group.getId(), origin.topicId(), origin.queue());
            if (queue != null && queue.subscription.unsettled >= Subscription.UNSETTLED_CAP) {
                if (marks.isEmpty()) {
                    throw new ApiException(
                            ErrorCode.OVERLOADED, "the group has too many unacked messages to take more back");
                }
                break;
            }
            if (queue != null && queue.revive(origin.offset())) {
                queue.describe(origin.offset(), origin.offset() + 1, marks);
                count++;
            }
            dead.ack(offset, offset + 1);
            dead.mark(offset, offset + 1, null, marks);
        }
        RedriveResponse response = RedriveResponse.newBuilder()
                .setCount(count)
                .setMore(dead.firstUnacked(0) < until)
                .setUntilOffset(until)
                .build();
        return dead.subscription.log(marks).thenApply(committed -> response);
    }
}
