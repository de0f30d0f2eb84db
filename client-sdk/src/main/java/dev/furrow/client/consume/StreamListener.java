package dev.furrow.client.consume;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Handler;
import dev.furrow.client.Listener;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Handles;
import dev.furrow.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs a handler on what the feeds bring. It stops in this order: the feeds drain and unclaimed messages go back; the
 * running handlers end; what is still unsettled goes back; the settlements are committed.
 */
final class StreamListener implements Listener, Handles.Handle, ShardFeed.Owner {
    /** A lease is renewed at every second tick, so by the time that half of it has passed. */
    private static final int TICKS_PER_LEASE = 4;

    private final Cluster cluster;
    private final Handles handles;
    private final Subscription subscription;
    private final Handler handler;
    private final Inbox inbox;
    private final List<ShardFeed> feeds = new CopyOnWriteArrayList<>();
    private final List<Thread> workers = new ArrayList<>();
    private final AtomicInteger working;
    private final AtomicReference<@Nullable FurrowException> failure = new AtomicReference<>();
    private final CompletableFuture<Void> subscribed = new CompletableFuture<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    // Guarded by this.
    private Subscription latest;
    private boolean draining;

    StreamListener(
            Cluster cluster, Handles handles, Subscription subscription, Handler handler, int concurrency, long limit) {
        this.cluster = cluster;
        this.handles = handles;
        this.subscription = subscription;
        this.handler = handler;
        latest = subscription;
        inbox = new Inbox(concurrency, limit);
        working = new AtomicInteger(concurrency);
        for (int shard : subscription.shards()) {
            feeds.add(new ShardFeed(cluster, subscription, shard, inbox, this));
        }
        for (int i = 0; i < concurrency; i++) {
            Thread worker = cluster.threads().newThread("handler-" + subscription.group() + "-" + i, this::work);
            worker.setDaemon(false);
            workers.add(worker);
        }
    }

    void start() {
        Futures.after(forAllFeeds(feed -> feed.subscribed), () -> subscribed.complete(null));
        workers.forEach(Thread::start);
        feeds.forEach(ShardFeed::connect);
        tick();
    }

    private void tick() {
        if (!stopped.isDone()) {
            followNewShards();
            // Other keys must not wait for handlers that are stuck.
            inbox.stuck().forEach(work -> work.feed.abandon(work));
            feeds.forEach(ShardFeed::tick);
            cluster.threads().after(subscription.leaseNanos() / TICKS_PER_LEASE, this::tick);
        }
    }

    private synchronized void followNewShards() {
        latest = latest.updated(cluster.directory());
        for (int shard : latest.shards()) {
            if (!draining && feeds.stream().noneMatch(feed -> feed.settler.shard == shard)) {
                ShardFeed feed = new ShardFeed(cluster, latest, shard, inbox, this);
                feeds.add(feed);
                feed.connect();
            }
        }
    }

    private void drain() {
        synchronized (this) {
            draining = true;
        }
        feeds.forEach(ShardFeed::drain);
    }

    private void work() {
        try {
            Work work = inbox.next(0, 0);
            while (work != null) {
                long start = System.nanoTime();
                int handled = handleAll(work);
                work = inbox.next(handled, System.nanoTime() - start);
            }
        } catch (RuntimeException | Error e) {
            failed(FurrowException.of(e));
        } finally {
            if (working.decrementAndGet() == 0) {
                finish();
            }
        }
    }

    private int handleAll(Work work) {
        // Damage stops the listener here. Inside the handler it would pass for a failed attempt.
        work.slice.message(0);
        int handled = 0;
        int index;
        while ((!work.ordered || work.feed.awaitSafe(work)) && !inbox.isClosed() && (index = work.claim()) >= 0) {
            if (work.ordered) {
                inbox.allowance.started();
                if (inbox.allowance.isSpent()) {
                    filled();
                }
            }
            handled++;
            LeasedMessage message = new LeasedMessage(work.slice, index);
            if (!work.feed.handled(work, index, message, handle(message))) {
                break;
            }
        }
        if (work.turn != null) {
            work.feed.putDown(work.turn);
        }
        return handled;
    }

    /** Returns the failure of the attempt, if the handler throws. */
    private @Nullable Ruling handle(LeasedMessage message) {
        try {
            handler.handle(message);
            return null;
        } catch (Exception | Error e) {
            LoggerFactory.getLogger(Listener.class)
                    .warn("Group {} failed attempt {} at {}", subscription.group(), message.attempt(), message, e);
            return Ruling.fail(
                    (e instanceof CompletionException && e.getCause() != null ? e.getCause() : e).toString());
        } finally {
            // One handler's interrupt must not fail the next.
            Thread.interrupted();
        }
    }

    /** Runs on the last worker, which keeps the JVM alive until the acks are committed. */
    private void finish() {
        forAllFeeds(feed -> feed.drained.thenCompose(drained -> feed.settler.finish()))
                .join();
        handles.remove(this);
        FurrowException cause = failure.get();
        if (cause == null) {
            subscribed.completeExceptionally(
                    new FurrowException(ErrorCode.INVALID_REQUEST, "the listener was closed before it had subscribed"));
            stopped.complete(null);
        } else {
            subscribed.completeExceptionally(cause);
            stopped.completeExceptionally(cause);
        }
    }

    private CompletableFuture<Void> forAllFeeds(Function<ShardFeed, CompletableFuture<Void>> step) {
        return Futures.all(feeds.stream().map(step).toList());
    }

    @Override
    public void filled() {
        if (!inbox.isClosed()) {
            subscribed.complete(null);
            drain();
        }
    }

    @Override
    public void failed(FurrowException cause) {
        if (failure.compareAndSet(null, cause)) {
            LoggerFactory.getLogger(Listener.class)
                    .warn("A listener of group {} stops: {}", subscription.group(), cause.getMessage());
        }
        stop();
    }

    @Override
    public CompletableFuture<Void> subscribed() {
        return visible(subscribed);
    }

    @Override
    public CompletableFuture<Void> stopped() {
        return visible(stopped);
    }

    private CompletableFuture<Void> visible(CompletableFuture<Void> internal) {
        return cluster.threads().forUser(internal);
    }

    @Override
    public boolean isConnected() {
        return !inbox.isClosed() && feeds.stream().allMatch(ShardFeed::isConnected);
    }

    @Override
    public long acked() {
        return feeds.stream().mapToLong(feed -> feed.settler.acked()).sum();
    }

    @Override
    public void stop() {
        // Draining comes first, or the broker would lease released messages straight back.
        drain();
        inbox.close();
    }

    @Override
    public void close() {
        stop();
        if (!workers.contains(Thread.currentThread())) {
            workers.forEach(Uninterruptibles::joinUninterruptibly);
        }
    }
}
