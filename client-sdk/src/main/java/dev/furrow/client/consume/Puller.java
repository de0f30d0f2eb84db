package dev.furrow.client.consume;

import dev.furrow.client.Delivery;
import dev.furrow.client.FurrowException;
import dev.furrow.client.PullConsumer;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Handles;
import dev.furrow.client.cluster.Threads;
import dev.furrow.rpc.BulkMethods;
import dev.furrow.v1.PullRequest;
import dev.furrow.v1.PullResponse;
import dev.furrow.v1.Slice;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Serves each receive by pulling from the shards. Only the control thread touches its state.
 *
 * <p>A pull is not cancelled, since the broker may already have leased messages to it. Pulls are short instead. One whose
 * receive has ended is adopted by the next receive that it suits, or else releases what it brings.
 */
final class Puller implements PullConsumer, Handles.Handle {
    private static final long PULL_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** A shard with messages usually answers within this, so that a receive seldom leases from two. */
    private static final long STAGGER_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** A shard that refuses, as when its disk is full, does so at once. */
    private static final long REFUSED_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final Cluster cluster;
    private final Threads threads;
    private final Handles handles;
    private final Subscription subscription;
    private final List<Settler> shards = new ArrayList<>();
    private final Set<Receive> receives = new LinkedHashSet<>();
    private final Set<Pull> pulls = new LinkedHashSet<>();
    private final Set<Pull> orphans = new LinkedHashSet<>();
    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private Subscription latest;
    private int turn;
    private boolean stopping;

    Puller(Cluster cluster, Handles handles, Subscription subscription) {
        this.cluster = cluster;
        this.handles = handles;
        this.subscription = subscription;
        threads = cluster.threads();
        latest = subscription;
        followNewShards();
        turn = ThreadLocalRandom.current().nextInt(shards.size());
    }

    private void followNewShards() {
        latest = latest.updated(cluster.directory());
        for (int number : latest.shards()) {
            if (shards.stream().noneMatch(known -> known.shard == number)) {
                shards.add(new Settler(cluster, latest, number));
            }
        }
    }

    @Override
    public List<Delivery> receive(int max, Duration wait) {
        return receive(max, wait, Duration.ofMillis(subscription.request().getLeaseMillis()));
    }

    @Override
    public List<Delivery> receive(int max, Duration wait, Duration lease) {
        return Futures.await(begin(max, wait, lease, Runnable::run));
    }

    @Override
    public CompletableFuture<List<Delivery>> receiveAsync(int max, Duration wait, Duration lease) {
        try {
            return begin(max, wait, lease, threads::pool);
        } catch (FurrowException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private CompletableFuture<List<Delivery>> begin(int max, Duration wait, Duration lease, Executor completer) {
        Checks.require(max >= 1, "a receive must ask for at least one message");
        Checks.require(!finished.isDone(), "this consumer is closed");
        Receive receive =
                new Receive(max, Checks.leaseMillis(lease), System.nanoTime() + Checks.waitNanos(wait), completer);
        threads.control(receive::start);
        if (cluster.isClosed()) { // It has closed since the check above, and the control thread may be gone.
            receive.result.completeExceptionally(Cluster.closed());
        }
        return receive.result;
    }

    @Override
    public void stop() {
        threads.control(() -> {
            if (!stopping) {
                stopping = true;
                List.copyOf(receives).forEach(receive -> receive.deliver(List.of()));
                // A pull that is still open by then has found no leader.
                threads.after(3 * PULL_NANOS, () -> pulls.forEach(pull -> pull.call.cancel(false)));
                finishIfQuiet();
            }
        });
    }

    private void finishIfQuiet() {
        if (stopping && pulls.isEmpty()) {
            Futures.after(Futures.all(shards.stream().map(Settler::finish).toList()), () -> finished.complete(null));
        }
    }

    @Override
    public void close() {
        stop();
        finished.join();
        handles.remove(this);
    }

    private static void release(List<LeasedSlice> slices) {
        slices.forEach(slice -> slice.settler.release(slice, 0));
    }

    /** Once a message that is in turn is not acked, the later ones of its queue go back. */
    private static void keepTurns(List<LeasedSlice> slices) {
        slices.stream()
                .filter(leased -> leased.slice.getInTurn())
                .collect(Collectors.groupingBy(leased -> List.of(leased.slice.getTopicId(), leased.slice.getQueue())))
                .values()
                .forEach(queue -> queue.forEach(slice -> slice.watcher = () -> {
                    if (slice.firstUnacked < slice.count()) {
                        slice.settler.release(slice, slice.firstUnacked);
                        release(queue.subList(queue.indexOf(slice) + 1, queue.size()));
                    }
                }));
    }

    /** One call of a user. It ends with the first messages, or when every shard has had none until the deadline. */
    private final class Receive {
        final CompletableFuture<List<Delivery>> result = new CompletableFuture<>();
        final int max;
        final int leaseMillis;
        final long deadlineNanos;
        final Set<Pull> open = new HashSet<>();

        private final Executor completer;
        private final Deque<Settler> unasked = new ArrayDeque<>();
        private @Nullable FurrowException failure;

        Receive(int max, int leaseMillis, long deadlineNanos, Executor completer) {
            this.max = max;
            this.leaseMillis = leaseMillis;
            this.deadlineNanos = deadlineNanos;
            this.completer = completer;
        }

        void start() {
            if (stopping) {
                deliver(List.of());
                return;
            }
            receives.add(this);
            followNewShards();
            Futures.when(result, deliveries -> {}, cancelled -> threads.control(this::end));
            turn = (turn + 1) % shards.size();
            for (int i = 0; i < shards.size(); i++) {
                Settler shard = shards.get((turn + i) % shards.size());
                orphans.stream()
                        .filter(pull -> pull.suits(this, shard))
                        .findFirst()
                        .ifPresentOrElse(pull -> pull.serve(this), () -> unasked.addLast(shard));
            }
            askNext();
        }

        private void askNext() {
            Settler shard = unasked.pollFirst();
            if (shard != null) {
                new Pull(this, shard).start(this);
            }
            if (!unasked.isEmpty()) {
                threads.after(STAGGER_NANOS, this::askNext);
            }
        }

        void foundNothing(Settler shard, @Nullable FurrowException cause) {
            if (cause != null && !cause.isRetriable()) {
                fail(cause);
                return;
            }
            if (deadlineNanos - System.nanoTime() >= TimeUnit.MILLISECONDS.toNanos(1)) {
                unasked.addLast(shard);
                if (cause != null) {
                    threads.after(REFUSED_PAUSE_NANOS, this::askNext);
                    return;
                }
            } else if (cause != null) {
                failure = cause;
            }
            askNext();
            if (open.isEmpty() && failure != null) {
                fail(failure);
            } else if (open.isEmpty()) {
                deliver(List.of());
            }
        }

        void deliver(List<LeasedSlice> slices) {
            end();
            completer.execute(() -> {
                List<Delivery> deliveries = new ArrayList<>();
                for (LeasedSlice slice : slices) {
                    for (int index = 0; index < slice.count(); index++) {
                        deliveries.add(new LeasedMessage(slice, index));
                    }
                }
                if (!result.complete(deliveries)) {
                    release(slices);
                }
            });
        }

        private void fail(FurrowException cause) {
            end();
            completer.execute(() -> result.completeExceptionally(cause));
        }

        private void end() {
            receives.remove(this);
            unasked.clear();
            open.forEach(pull -> pull.owner = null);
            orphans.addAll(open);
            open.clear();
        }
    }

    /** One call to a shard. */
    private final class Pull {
        final CompletableFuture<PullResponse> call;

        @Nullable
        Receive owner;

        private final Settler shard;
        private final PullRequest request;
        private final long endNanos;
        private final long safeUntilNanos;

        Pull(Receive receive, Settler shard) {
            this.shard = shard;
            long now = System.nanoTime();
            Duration wait = Duration.ofNanos(Math.max(0, Math.min(PULL_NANOS, receive.deadlineNanos - now)));
            endNanos = now + wait.toNanos();
            safeUntilNanos = now + TimeUnit.MILLISECONDS.toNanos(receive.leaseMillis);
            request = PullRequest.newBuilder()
                    .setSubscribe(shard.subscription.request().toBuilder().setLeaseMillis(receive.leaseMillis))
                    .setMaxMessages(receive.max)
                    .setWaitMillis((int) wait.toMillis())
                    .setPullId(Cluster.newId())
                    .build();
            IntFunction<PullRequest> marked = sent ->
                    sent == 0 ? request : request.toBuilder().setRepeat(true).build();
            call = cluster.callAnew(shard.shard, BulkMethods.PULL, marked, wait).result();
        }

        void start(Receive receive) {
            pulls.add(this);
            serve(receive);
            Futures.when(
                    call,
                    response -> threads.control(() -> answered(response.getSlicesList(), null)),
                    failure -> threads.control(() -> answered(List.of(), failure)));
        }

        /** A receive that does not wait adopts nothing: it has to see what was sent just before it. */
        boolean suits(Receive receive, Settler wanted) {
            return shard == wanted
                    && request.getMaxMessages() <= receive.max
                    && request.getSubscribe().getLeaseMillis() == receive.leaseMillis
                    && receive.deadlineNanos - endNanos >= 0
                    && receive.deadlineNanos - System.nanoTime() > STAGGER_NANOS;
        }

        void serve(Receive receive) {
            orphans.remove(this);
            owner = receive;
            receive.open.add(this);
        }

        private void answered(List<Slice> found, @Nullable FurrowException failure) {
            pulls.remove(this);
            orphans.remove(this);
            List<LeasedSlice> slices =
                    found.stream().map(slice -> new LeasedSlice(shard, slice)).toList();
            Receive receive = owner;
            if (receive == null) {
                release(slices);
                finishIfQuiet();
                return;
            }
            receive.open.remove(this);
            if (slices.isEmpty()) {
                receive.foundNothing(shard, failure);
            } else {
                slices.forEach(slice -> slice.safeUntilNanos = safeUntilNanos);
                keepTurns(slices);
                receive.deliver(slices);
            }
        }
    }
}
