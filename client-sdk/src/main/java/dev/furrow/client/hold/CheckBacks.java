package dev.furrow.client.hold;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.api.Catalog;
import dev.furrow.client.Checker;
import dev.furrow.client.FurrowException;
import dev.furrow.client.OpenTransaction;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Link;
import dev.furrow.client.read.Offsets;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.CheckBackRequest;
import dev.furrow.v1.CheckBackResponse;
import dev.furrow.v1.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@code CheckBack} stream open to each shard of a producer's topics, and runs its checker on what they bring.
 * A question that finds no room is dropped, since the broker asks again.
 */
public final class CheckBacks {
    private static final long REVIEW_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int WAITING_BYTES = 32 << 20;

    private final Cluster cluster;
    private final Checker checker;
    private final Set<String> topics = new ConcurrentSkipListSet<>();
    private final Set<String> waiting = ConcurrentHashMap.newKeySet();
    private final Semaphore room = new Semaphore(WAITING_BYTES);
    private final ThreadPoolExecutor checking;
    /** By shard. Only the control thread touches it. */
    private final Map<Integer, Watch> watches = new HashMap<>();

    private volatile @Nullable Thread checkingThread;

    public CheckBacks(Cluster cluster, Checker checker, List<String> topics) {
        this.cluster = cluster;
        this.checker = checker;
        this.topics.addAll(topics);
        checking = new ThreadPoolExecutor(
                1,
                1,
                0,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                this::newThread,
                new ThreadPoolExecutor.DiscardPolicy());
    }

    private Thread newThread(Runnable task) {
        Thread thread = cluster.threads().newThread("checker", task);
        checkingThread = thread;
        return thread;
    }

    /** Reviews the streams now and then, because topics are deleted and created again. */
    public void start() {
        if (!checking.isShutdown()) {
            cluster.threads().control(this::review);
            cluster.threads().after(REVIEW_NANOS, this::start);
        }
    }

    /** Adds a topic that is in the local catalog. */
    public void include(String topic) {
        if (topics.add(topic)) {
            cluster.threads().control(this::review);
        }
    }

    /** Lets a running check finish. */
    public void close() {
        checking.shutdown();
        checking.getQueue().clear();
        cluster.threads().control(this::review);
        if (!Thread.currentThread().equals(checkingThread)) {
            Uninterruptibles.awaitTerminationUninterruptibly(checking);
        }
    }

    private void review() {
        var wanted = cluster.directory().read(this::topicIdsByShard);
        for (Watch watch : List.copyOf(watches.values())) {
            if (!watch.request.getTopicIdsList().equals(wanted.value().get(watch.shard))) {
                watch.link.cancel();
                watches.remove(watch.shard);
            }
        }
        wanted.value()
                .forEach((shard, ids) -> watches.computeIfAbsent(
                        shard,
                        absent -> new Watch(
                                shard,
                                CheckBackRequest.newBuilder()
                                        .setCatalog(wanted.stamp())
                                        .addAllTopicIds(ids)
                                        .build(),
                                0)));
    }

    private Map<Integer, List<Integer>> topicIdsByShard(Catalog catalog) {
        Map<Integer, List<Integer>> ids = new HashMap<>();
        for (String name : topics) {
            Topic topic = catalog.topic(name);
            if (topic != null && !checking.isShutdown()) {
                Offsets.shardsOf(topic)
                        .forEach(shard -> ids.computeIfAbsent(shard, first -> new ArrayList<>())
                                .add(topic.getId()));
            }
        }
        return ids;
    }

    private void check(OpenTransaction transaction) {
        CompletableFuture<?> answered;
        try {
            answered = switch (checker.check(transaction)) {
                case COMMIT -> new Holds(cluster).commit(transaction.handle());
                case ROLLBACK -> new Holds(cluster).rollback(transaction.handle());
                case UNKNOWN -> CompletableFuture.completedFuture(transaction);
            };
        } catch (Exception | Error e) {
            LoggerFactory.getLogger(Checker.class).warn("The checker failed at {}", transaction, e);
            answered = CompletableFuture.completedFuture(transaction);
        }
        Futures.when(
                answered,
                done -> {},
                failure -> LoggerFactory.getLogger(Checker.class)
                        .warn("The checker's decision on {} failed: {}", transaction, failure.getMessage()));
        Futures.after(answered, () -> waiting.remove(transaction.handle()));
    }

    /** One stream. */
    private final class Watch implements Link.Events<CheckBackRequest, CheckBackResponse> {
        final int shard;
        final CheckBackRequest request;
        final Link<CheckBackRequest, CheckBackResponse> link;

        private volatile int failures;

        Watch(int shard, CheckBackRequest request, int failures) {
            this.shard = shard;
            this.request = request;
            this.failures = failures;
            link = cluster.open(shard, BrokerGrpc.getCheckBackMethod(), this, failures);
        }

        @Override
        public void opened(Link<CheckBackRequest, CheckBackResponse> from) {
            from.send(request);
            from.halfClose();
        }

        @Override
        public void received(Link<CheckBackRequest, CheckBackResponse> from, CheckBackResponse response) {
            failures = 0;
            int bytes = response.getSerializedSize();
            if (room.tryAcquire(bytes)) {
                for (OpenTransaction open : Undecided.of(cluster.directory(), shard, response.getTransactionsList())) {
                    if (waiting.add(open.handle())) {
                        checking.execute(() -> check(open));
                    }
                }
                checking.execute(() -> room.release(bytes));
            }
        }

        /** After a refusal, such as of a deleted topic, the next review opens the stream again. */
        @Override
        public void ended(Link<CheckBackRequest, CheckBackResponse> from, FurrowException cause) {
            if (watches.remove(shard, this) && cause.isRetriable()) {
                watches.put(shard, new Watch(shard, request, failures + 1));
            }
        }
    }
}
