package dev.furrow.broker.consume;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.broker.metrics.BrokerMeters;
import dev.furrow.broker.sequence.Sequencer;
import dev.furrow.broker.state.Clock;
import dev.furrow.broker.state.Lookup;
import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.Mark;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.Group;
import dev.furrow.v1.ProgressRequest;
import dev.furrow.v1.ProgressResponse;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Subscribe;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Shares the queues of a shard among the consumers of each group. Receivers that can take work are served in turn. */
public final class Leases {
    final Timers timers;
    final Courier courier;
    final BrokerMeters meters;
    /** Brings work from other threads back to this one. */
    final Executor dispatcher;

    private final int shard;
    private final ShardState state;
    private final ProgressLog log;
    private final Subscriptions subscriptions;
    private final Readers readers;
    private final Deque<Receiver> toServe = new ArrayDeque<>();
    private long lastLease;

    /** A receiver, and when its subscriptions are committed. Leasing starts after that. */
    public record Subscribed(Receiver receiver, CompletableFuture<?> committed) {}

    /** {@code firstLease} should be random, so that leases of different leaders have different names. */
    public Leases(
            int shard,
            ShardState state,
            Sequencer sequencer,
            Courier courier,
            Executor dispatcher,
            Clock clock,
            BrokerMeters meters,
            long firstLease) {
        this.shard = shard;
        this.state = state;
        this.courier = courier;
        this.dispatcher = dispatcher;
        this.meters = meters;
        lastLease = firstLease;
        timers = new Timers(clock);
        log = new ProgressLog(sequencer, timers);
        subscriptions = new Subscriptions(shard, state, timers, log);
        readers = new Readers(shard, state, timers, courier);
    }

    public Readers readers() {
        return readers;
    }

    public Subscribed subscribe(Subscribe request, Outlet outlet) throws IOException {
        Lookup lookup = new Lookup(state.catalog(), request.getCatalog());
        int groupId = lookup.group(request.getGroupId()).getId();
        Limits.checkLease(Duration.ofMillis(Integer.toUnsignedLong(request.getLeaseMillis())));
        if (request.getTopicIdsCount() == 0) {
            throw ApiException.invalid("a consumer needs at least one topic");
        }
        List<Topic> topics = request.getTopicIdsList().stream()
                .distinct()
                .map(lookup::topic)
                .filter(topic -> topic.getShardsList().contains(shard))
                .toList();
        List<Subscription> joined = new ArrayList<>();
        boolean mustWait = false;
        for (Topic topic : topics) {
            Subscription subscription = subscriptions.find(groupId, topic.getId());
            if (subscription == null) {
                List<Mark> start = new ArrayList<>();
                subscription = subscriptions.create(groupId, topic, request.getStartMillis(), start);
                var unused = log.now(groupId, List.of(topic.getId()), start);
            }
            mustWait |= !subscription.committed;
            joined.add(subscription);
        }
        Receiver receiver = new Receiver(this, outlet, groupId, request.getLeaseMillis());
        if (!mustWait) {
            receiver.attach(joined);
            return new Subscribed(receiver, CompletableFuture.completedFuture(null));
        }
        // If a failover lost the starting point, a later one could pass over messages that were sent in between.
        return new Subscribed(
                receiver,
                log.now(groupId, List.of(), List.of())
                        .thenRunAsync(() -> attach(receiver, request, joined), dispatcher));
    }

    private void attach(Receiver receiver, Subscribe request, List<Subscription> joined) {
        // Either may have been deleted meanwhile.
        Lookup lookup = new Lookup(state.catalog(), request.getCatalog());
        lookup.group(request.getGroupId());
        joined.forEach(subscription -> lookup.topic(subscription.topic.getId()));
        joined.forEach(subscription -> subscription.committed = true);
        receiver.attach(joined);
    }

    /** Settles at once. The result completes when that is committed. */
    public CompletableFuture<SettleResponse> settle(CatalogStamp stamp, int groupId, List<Settlement> settlements) {
        Group group = new Lookup(state.catalog(), stamp).group(groupId);
        Settling settling = new Settling(group, settlements, subscriptions);
        SettleResponse response = settling.response.build();
        long acked = settling.ackedMessages;
        return log.now(groupId, List.of(), settling.marks).thenApply(committed -> {
            meters.acked(acked);
            return response;
        });
    }

    public ProgressResponse progress(ProgressRequest request) {
        int groupId = new Lookup(state.catalog(), request.getCatalog())
                .group(request.getGroupId())
                .getId();
        ProgressResponse.Builder response = ProgressResponse.newBuilder();
        for (int topicId : state.topicsOf(groupId)) {
            Subscription subscription = subscriptions.find(groupId, topicId);
            if (subscription != null) {
                response.addSubscriptions(subscription.progress());
            }
        }
        return response.build();
    }

    public void onMessages(LogicalQueue queue) {
        subscriptions.onMessages(queue);
        readers.onMessages(queue);
    }

    public void onDeleted(int id) {
        subscriptions.onDeleted(id);
        readers.onDeleted(id);
    }

    /** Gives each receiver that can take work one parcel, and returns the nanoseconds until there is more to do. */
    public long work() throws IOException {
        timers.fireDue();
        for (Receiver receiver; (receiver = toServe.poll()) != null; ) {
            receiver.listed = false;
            receiver.serve(++lastLease);
        }
        readers.serve();
        return timers.nanosUntilNext();
    }

    void schedule(Receiver receiver) {
        if (!receiver.listed) {
            receiver.listed = true;
            toServe.add(receiver);
        }
    }

    /** Takes back a parcel that never reached its consumer. */
    void release(int groupId, Parcel parcel) {
        for (Parcel.Piece piece : parcel.pieces) {
            Subscription subscription = subscriptions.find(groupId, piece.topicId());
            QueueLeases queue = subscription == null ? null : subscription.queue(piece.queue());
            if (queue != null) {
                long end = piece.offset() + piece.count();
                queue.change(
                        piece.offset(), end, piece.lease(), held -> QueueLeases.ready(piece.attempt() - 1), mark -> {});
                log.soon(groupId, queue, piece.offset(), end);
            }
        }
    }
}
