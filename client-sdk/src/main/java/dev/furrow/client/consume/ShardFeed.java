package dev.furrow.client.consume;

import dev.furrow.client.FurrowException;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Link;
import dev.furrow.client.cluster.Threads;
import dev.furrow.rpc.BulkMethods;
import dev.furrow.v1.ConsumeRequest;
import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A listener's stream from one shard, and the credit on it. Its settler's monitor guards all state, so that the end of a
 * handler takes one lock.
 *
 * <p>Invariant: credit is granted only as far as it keeps {@code credit + unhandled} within the listener's pace.
 */
final class ShardFeed implements Link.Events<ConsumeRequest, ConsumeResponse> {
    private static final long WINDOW_BYTES = 16 << 20;
    private static final long WINDOW_BYTES_PER_HANDLER = 128 << 10;
    /** How many windows of messages may wait to be settled later. */
    private static final int HELD_WINDOWS = 4;

    final Settler settler;
    final CompletableFuture<Void> subscribed = new CompletableFuture<>();
    /** Completes once no more slices can arrive. */
    final CompletableFuture<Void> drained = new CompletableFuture<>();

    private final Cluster cluster;
    private final Inbox inbox;
    private final Owner owner;
    private final long windowBytes;
    private @Nullable Link<ConsumeRequest, ConsumeResponse> link;
    private boolean flowing;
    private boolean draining;
    private int failures;
    private long credit;
    private long creditBytes;
    private long unhandled;
    private long unhandledBytes;

    /** What a feed tells its listener, with no lock held. */
    interface Owner {
        /** The inbox takes no more messages. */
        void filled();

        void failed(FurrowException cause);
    }

    ShardFeed(Cluster cluster, Subscription subscription, int shard, Inbox inbox, Owner owner) {
        this.cluster = cluster;
        this.inbox = inbox;
        this.owner = owner;
        settler = new Settler(cluster, subscription, shard);
        windowBytes = Math.max(WINDOW_BYTES, WINDOW_BYTES_PER_HANDLER * inbox.pace.concurrency());
    }

    void connect() {
        synchronized (settler) {
            if (!draining) {
                link = cluster.open(settler.shard, BulkMethods.CONSUME, this, failures);
            }
        }
    }

    boolean isConnected() {
        synchronized (settler) {
            return flowing || draining;
        }
    }

    @Override
    public void opened(Link<ConsumeRequest, ConsumeResponse> from) {
        from.send(ConsumeRequest.newBuilder()
                .setSubscribe(settler.subscription.request())
                .build());
    }

    @Override
    public void received(Link<ConsumeRequest, ConsumeResponse> from, ConsumeResponse response) {
        List<LeasedSlice> slices = new ArrayList<>(response.getSlicesCount());
        synchronized (settler) {
            if (from != link) {
                return;
            }
            if (response.getSubscribed()) {
                flowing = true;
                failures = 0;
                settler.rideOn(from);
            }
            if (response.hasSettled()) {
                settler.streamAnswered(response.getSettled());
            }
            for (Slice slice : response.getSlicesList()) {
                LeasedSlice leased = new LeasedSlice(settler, slice);
                settler.hold(leased);
                slices.add(leased);
                credit -= leased.count();
                creditBytes -= leased.bytes();
                unhandled += leased.count();
                unhandledBytes += leased.bytes();
            }
            if (slices.isEmpty()) {
                topUp();
            }
        }
        if (response.getSubscribed()) {
            subscribed.complete(null);
        }
        if (!slices.isEmpty()) {
            inbox.offer(this, slices);
            if (inbox.allowance() == 0) {
                owner.filled();
            }
        }
    }

    /** A handler has ended. {@code verdict} is null when it will settle later. */
    void handled(Inbox.Work work, int index, @Nullable Verdict verdict) {
        synchronized (settler) {
            if (verdict != null) {
                settler.conclude(work.slice, index, verdict);
            }
            unhandled--;
            if (--work.unhandled == 0) {
                unhandledBytes -= work.slice.bytes();
            }
            topUp();
        }
    }

    /** Grants credit once half of the work ahead is done, so that a request serves many messages. */
    private void topUp() {
        int ahead = inbox.pace.ahead();
        long messages = (long) inbox.pace.concurrency() + ahead - credit - unhandled;
        long bytes = windowBytes - creditBytes - unhandledBytes;
        boolean bytesDue = bytes >= windowBytes / 2;
        if ((messages <= ahead / 2 && !bytesDue) || !flowing || settler.isBehind(HELD_WINDOWS * windowBytes)) {
            return;
        }
        messages = Math.max(0, Math.min(messages, inbox.allowance() - credit));
        if (messages > 0 || bytesDue) {
            bytes = Math.max(0, bytes);
            credit += messages;
            creditBytes += bytes;
            settler.sendWith(ConsumeRequest.newBuilder()
                    .setCreditMessages((int) messages)
                    .setCreditBytes(bytes));
        }
    }

    @Override
    public void ended(Link<ConsumeRequest, ConsumeResponse> from, FurrowException cause) {
        synchronized (settler) {
            if (from != link) {
                return;
            }
            link = null;
            flowing = false;
            credit = 0;
            creditBytes = 0;
            failures++;
            settler.streamEnded();
            if (draining) {
                cluster.threads().control(() -> drained.complete(null));
                return;
            }
        }
        if (cause.isRetriable()) {
            connect();
        } else {
            owner.failed(cause);
        }
    }

    /** Asks for no more messages. Those that the broker has already leased still arrive. */
    void drain() {
        synchronized (settler) {
            if (draining) {
                return;
            }
            draining = true;
            Link<ConsumeRequest, ConsumeResponse> last = link;
            if (last != null && flowing) {
                flowing = false;
                settler.leaveStream();
                last.halfClose();
                Threads.Timer patience = cluster.threads()
                        .after(cluster.timeout().toNanos(), () -> {
                            last.cancel();
                            ended(last, cluster.timedOut(settler.shard, null));
                        });
                Futures.after(drained, patience::cancel);
                return;
            }
            if (last != null) {
                last.cancel();
                link = null;
            }
        }
        drained.complete(null);
    }
}
