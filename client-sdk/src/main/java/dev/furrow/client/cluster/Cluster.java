package dev.furrow.client.cluster;

import com.google.common.base.Suppliers;
import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.client.FurrowException;
import dev.furrow.rpc.Address;
import dev.furrow.security.Credentials;
import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.BrokerStatus;
import dev.furrow.v1.ErrorCode;
import io.grpc.MethodDescriptor;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The way to a cluster's shards, which producers, consumers, readers and the admin client share. */
public final class Cluster {
    /** Shorter than a shard remembers a session, so that it always knows a repeated request for one. */
    public static final Duration TIMEOUT_MAX = Duration.ofMinutes(10);

    private static final Duration CONNECT_WAIT = Duration.ofSeconds(10);
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final int PAUSE_DOUBLINGS = 5;

    private final Duration timeout;
    private final Meters meters;
    private final Supplier<Long> id = Suppliers.memoize(Cluster::newId);
    private final Threads threads = new Threads();
    private final Channels channels;
    private final Directory directory = new Directory();
    private final Set<LeaderCall<?, ?>> calls = ConcurrentHashMap.newKeySet();
    /** Only the control thread touches it. */
    private final Map<Integer, LeaderFinder> finders = new HashMap<>();

    private volatile boolean closed;

    private Cluster(Credentials credentials, Duration timeout, Meters meters) {
        channels = new Channels(new Hosts(threads), credentials);
        this.meters = meters;
        this.timeout = timeout;
    }

    public static Cluster connect(List<Address> servers, Credentials credentials, Duration timeout, Meters meters) {
        Cluster cluster = new Cluster(credentials, timeout, meters);
        RouteWatcher watcher =
                new RouteWatcher(servers, cluster.directory, cluster.channels, cluster.threads, cluster::routesChanged);
        try {
            Futures.await(watcher.start(Collections.min(List.of(timeout, CONNECT_WAIT))));
        } catch (FurrowException e) {
            cluster.close();
            throw e;
        }
        return cluster;
    }

    /** Random and not 0, for the ids of producers and sessions, and for tokens. */
    public static long newId() {
        return Ids.RANDOM.nextLong() | 1;
    }

    /** Tells this connection from all others. */
    public long id() {
        return id.get();
    }

    public Duration timeout() {
        return timeout;
    }

    public Meters meters() {
        return meters;
    }

    public Threads threads() {
        return threads;
    }

    public Directory directory() {
        return directory;
    }

    public Lookup lookup() {
        return new Lookup(this);
    }

    /** A link to the leader of {@code shard}. It starts after a pause that grows with the {@code failures} in a row. */
    public <Q, R> Link<Q, R> open(int shard, MethodDescriptor<Q, R> method, Link.Events<Q, R> events, int failures) {
        Link<Q, R> link = new Link<>(method, events, channels, threads);
        if (failures > 0) {
            meters.reconnected();
        }
        long pause = failures == 0 ? 0 : FIRST_PAUSE_NANOS << Math.min(failures - 1, PAUSE_DOUBLINGS);
        threads.after(
                pause,
                () -> link.start(
                        finders.computeIfAbsent(shard, n -> new LeaderFinder(n, directory, channels, threads))));
        return link;
    }

    /** Calls the leader of {@code shard}, whoever that turns out to be. The future completes on a network thread. */
    public <Q, R> CompletableFuture<R> call(int shard, MethodDescriptor<Q, R> method, Q request) {
        return call(shard, method, request, Duration.ZERO);
    }

    /** Makes a call that the leader may hold for {@code wait}. */
    public <Q, R> CompletableFuture<R> call(int shard, MethodDescriptor<Q, R> method, Q request, Duration wait) {
        return callAnew(shard, method, sent -> request, wait).result();
    }

    /** Makes a call that asks for its request each time, on the control thread, with how often it was sent before. */
    public <Q, R> LeaderCall<Q, R> callAnew(
            int shard, MethodDescriptor<Q, R> method, IntFunction<Q> request, Duration wait) {
        LeaderCall<Q, R> call = new LeaderCall<>(this, shard, method, request);
        calls.add(call);
        Futures.after(call.result(), () -> calls.remove(call));
        if (closed) {
            call.result().completeExceptionally(closed());
        } else {
            threads.control(() -> call.start(timeout.plus(wait)));
        }
        return call;
    }

    /** Calls the leaders of {@code shards} at the same time, and waits for their answers. */
    public <Q, R> List<R> callAll(List<Integer> shards, MethodDescriptor<Q, R> method, Q request) {
        List<CompletableFuture<R>> asked =
                shards.stream().map(shard -> call(shard, method, request)).toList();
        return asked.stream().map(Futures::await).toList();
    }

    /** What {@code broker} says of itself at any of its addresses, or nothing if it does not answer soon. */
    public CompletableFuture<Optional<BrokerStatus>> status(BrokerRoute broker) {
        CompletableFuture<Optional<BrokerStatus>> first = new CompletableFuture<>();
        List<CompletableFuture<Void>> asked = Directory.addresses(broker).stream()
                .map(address ->
                        channels.status(broker, address).thenAccept(status -> first.complete(Optional.of(status))))
                .toList();
        Futures.after(Futures.all(asked), () -> first.complete(Optional.empty()));
        return first;
    }

    /** The failure of an operation that {@code shard} left unanswered for the whole timeout. */
    public FurrowException timedOut(int shard, @Nullable FurrowException last) {
        String waited = " in " + Checks.text(timeout);
        if (last != null && last.code() != ErrorCode.UNAVAILABLE && last.code() != ErrorCode.NOT_LEADER) {
            return new FurrowException(
                    last.code(), Names.shard(shard) + " did not serve" + waited + ": " + last.getMessage());
        }
        String what = directory.brokers(shard).isEmpty() ? "no broker of %s became known" : "no leader of %s answered";
        String advice = channels.adviceOnTls(directory.brokers(shard))
                .or(() -> directory.adviceOnSilence(shard))
                .orElse("see `furrow cluster status`");
        return new FurrowException(ErrorCode.UNAVAILABLE, what.formatted(Names.shard(shard)) + waited + ": " + advice);
    }

    /** Whether the SDK itself tries again after {@code failure}, until its timeout. */
    public static boolean isPassing(FurrowException failure) {
        return new ApiException(failure.code(), "").isPassing();
    }

    public static FurrowException closed() {
        return new FurrowException(ErrorCode.INVALID_REQUEST, "this connection to Furrow is closed");
    }

    public boolean isClosed() {
        return closed;
    }

    public void close() {
        closed = true;
        calls.forEach(call -> call.result().completeExceptionally(closed()));
        channels.close();
        threads.close();
    }

    private void routesChanged() {
        finders.values().forEach(LeaderFinder::search);
    }

    /** Loaded on first use, since commands that need no id start sooner without it. */
    private static final class Ids {
        static final SecureRandom RANDOM = new SecureRandom();
    }
}
