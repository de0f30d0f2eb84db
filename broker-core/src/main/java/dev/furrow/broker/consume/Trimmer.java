package dev.furrow.broker.consume;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.base.Suppliers;
import dev.furrow.api.Catalog;
import dev.furrow.api.Durations;
import dev.furrow.api.Placement;
import dev.furrow.broker.lead.Context;
import dev.furrow.broker.sequence.View;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.Trim;
import dev.furrow.broker.v1.Trims;
import dev.furrow.store.log.IndexItem;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.store.queue.LogicalQueues;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves the start of each queue past the batches that its topic's retention lets go: those that are old enough and that
 * every subscription has acked, and the oldest of any kind while the topic is over its size.
 *
 * <p>Invariant: no subscription is moved to before a start that has been decided, though that is not yet committed.
 */
public final class Trimmer {
    private static final Logger LOG = LoggerFactory.getLogger(Trimmer.class);

    /** How many batches one step passes, so that consumers are not held up. */
    private static final int STEP_BATCHES = 20_000;

    private static final long WARNING_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** How far a queue is to be trimmed. */
    private static final class Cut {
        long start;
        long bytes;

        Cut(long start) {
            this.start = start;
        }
    }

    /** The first batch of each queue of a topic when it was last looked at, which saves looking into the index. */
    private static final class Heads {
        /** No batch from the start on is older. */
        final long[] millis;

        final long[] endOffsets;

        Heads(int queues) {
            millis = new long[queues];
            endOffsets = new long[queues];
        }
    }

    private final Context context;
    private final LogicalQueues index;
    private final Subscriptions subscriptions;
    private final Deque<Topic> round = new ArrayDeque<>();
    private final Map<LogicalQueue, Cut> cuts = new LinkedHashMap<>();

    private final Map<Integer, Heads> headsByTopic = new HashMap<>();
    private int batchesLeft;

    Trimmer(Context context, Subscriptions subscriptions) {
        this.context = context;
        this.subscriptions = subscriptions;
        index = context.state().queues();
    }

    /** Goes on with a round of all topics. Once that is dispatched, the result says whether the round has more. */
    public CompletableFuture<Boolean> step() throws IOException {
        Catalog catalog = context.state().catalog();
        if (round.isEmpty()) {
            round.addAll(catalog.topics());
            headsByTopic.keySet().removeIf(catalog::isDeleted);
        }
        batchesLeft = STEP_BATCHES;
        while (!round.isEmpty() && batchesLeft > 0) {
            Topic topic = catalog.topic(round.getFirst().getId());
            if (topic != null) {
                trim(topic);
            }
            if (batchesLeft > 0) {
                round.removeFirst();
                batchesLeft--;
            }
        }
        if (cuts.isEmpty()) {
            return completedFuture(!round.isEmpty());
        }
        return context.then(log(), committed -> {
            cuts.clear();
            subscriptions.starts.clear();
            return completedFuture(!round.isEmpty());
        });
    }

    private CompletableFuture<Trims.Builder> log() {
        Trims.Builder trims = Trims.newBuilder();
        cuts.forEach((queue, cut) -> {
            subscriptions.starts.put(queue, cut.start);
            trims.addTrims(Trim.newBuilder()
                    .setTopicId(queue.topicId())
                    .setQueue(queue.number())
                    .setStart(cut.start)
                    .setBytes(cut.bytes)
                    .setFirstUnacked(firstUnacked(queue, cut.start)));
        });
        return context.sequencer().submit((view, entry) -> {
            View.add(entry, ControlRecord.newBuilder().setTrimmed(trims));
            return trims;
        });
    }

    /** A redriven message that is being acked is gone from the committed progress a moment before it is from here. */
    private long firstUnacked(LogicalQueue queue, long start) {
        Topic topic = context.state().catalog().topic(queue.topicId());
        if (topic == null || !queue.hasCarried()) {
            return start;
        }
        return subscriptions.of(topic).stream()
                .mapToLong(subscription ->
                        requireNonNull(subscription.queue(queue.number())).firstUnacked(0))
                .reduce(start, Math::min);
    }

    private void trim(Topic topic) throws IOException {
        List<LogicalQueue> queues = index.withMessages(topic.getId());
        if (queues.isEmpty()) {
            return;
        }
        Heads heads = headsByTopic.compute(
                topic.getId(),
                (id, known) -> known != null && known.millis.length == topic.getQueues()
                        ? known
                        : new Heads(topic.getQueues()));
        long expired = context.clock().millis() - Durations.toMillis(topic.getRetention());
        Supplier<List<Subscription>> subscribers = Suppliers.memoize(() -> subscriptions.of(topic));
        long bytes = 0;
        for (LogicalQueue queue : queues) {
            bytes += queue.bytes();
            if (heads.millis[queue.number()] <= expired && batchesLeft > 0) {
                LongSupplier floor = floor(topic, queue, subscribers);
                long headEnd = heads.endOffsets[queue.number()];
                if (headEnd <= queue.start() || headEnd <= floor.getAsLong()) {
                    bytes -= advance(
                            queue,
                            heads,
                            item -> item.timeMillis() <= expired && item.endOffset() <= floor.getAsLong());
                }
            }
        }
        // Each shard keeps its share of the size.
        long limit = (long)
                ((double) topic.getRetentionBytes() * Placement.countOn(topic, context.shard()) / topic.getQueues());
        if (topic.getRetentionBytes() > 0 && bytes > limit && batchesLeft > 0) {
            dropOldest(queues, heads, bytes - limit);
            subscribers.get().forEach(this::passOverDropped);
        }
    }

    /** The first offset that is unacked. It is looked for only if it is asked for, since that wakes subscriptions. */
    private LongSupplier floor(Topic topic, LogicalQueue queue, Supplier<List<Subscription>> subscribers) {
        return Suppliers.memoize(() -> {
            long floor = subscriptions.isAwaited(topic) ? queue.start() : queue.end();
            for (Subscription subscription : subscribers.get()) {
                floor = Math.min(
                        floor,
                        requireNonNull(subscription.queue(queue.number())).firstUnacked(queue.start()));
            }
            return floor;
        })::get;
    }

    private void dropOldest(List<LogicalQueue> queues, Heads heads, long excessBytes) throws IOException {
        Queue<LogicalQueue> byAge =
                new PriorityQueue<>(Comparator.comparingLong(queue -> heads.millis[queue.number()]));
        byAge.addAll(queues);
        long[] excess = {excessBytes};
        while (excess[0] > 0 && !byAge.isEmpty() && batchesLeft > 0) {
            LogicalQueue queue = byAge.remove();
            long until = byAge.isEmpty()
                    ? Long.MAX_VALUE
                    : heads.millis[byAge.element().number()];
            advance(queue, heads, item -> {
                boolean goes = excess[0] > 0 && item.timeMillis() <= until;
                excess[0] -= goes ? item.length() : 0;
                return goes;
            });
            if (start(queue) < queue.end()) {
                byAge.add(queue);
            }
        }
    }

    /** Cuts a queue up to the first batch that stays, and returns the bytes. */
    private long advance(LogicalQueue queue, Heads heads, Predicate<IndexItem> goes) throws IOException {
        long[] bytes = {0};
        index.scan(queue, start(queue), item -> {
            heads.millis[queue.number()] = item.timeMillis();
            heads.endOffsets[queue.number()] = item.endOffset();
            if (!goes.test(item)) {
                batchesLeft--;
                return false;
            }
            Cut cut = cuts.computeIfAbsent(queue, key -> new Cut(queue.start()));
            cut.start = item.endOffset();
            cut.bytes += item.length();
            bytes[0] += item.length();
            return --batchesLeft > 0;
        });
        return bytes[0];
    }

    private long start(LogicalQueue queue) {
        Cut cut = cuts.get(queue);
        return cut == null ? queue.start() : cut.start;
    }

    private void passOverDropped(Subscription subscription) {
        Marks marks = new Marks();
        long dropped = 0;
        for (QueueLeases queue : subscription.queues()) {
            long from = queue.firstUnacked(queue.queue.start());
            long to = start(queue.queue);
            if (from < to) {
                dropped += queue.unacked();
                queue.ack(from, to);
                dropped -= queue.unacked();
                queue.mark(from, to, null, marks);
            }
        }
        if (dropped == 0) {
            return;
        }
        subscription.dropped += dropped;
        subscriptions.log(subscription, marks);
        context.meters().dropped(dropped);
        long now = context.clock().nanos();
        if (subscription.warnedNanos == null || now - subscription.warnedNanos >= WARNING_NANOS) {
            subscription.warnedNanos = now;
            LOG.warn(
                    "The retention size of topic {} has dropped {} messages so far that group {} had not acked",
                    subscription.topic.getName(),
                    subscription.dropped,
                    subscription.group.getName());
        }
    }
}
