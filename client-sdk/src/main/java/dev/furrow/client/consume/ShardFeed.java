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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * A listener's stream from one shard, and the credit on it. Its settler's monitor guards all state, so that the end of a
 * handler takes one lock.
 *
 * <p>Invariant: credit is granted only as far as it keeps {@code credit + unhandled} within the listener's pace, or
 * within twice that while a handler has no queue whose turn it could take.
 */
final class ShardFeed implements Link.Events<ConsumeRequest, ConsumeResponse> {
    private static final long WINDOW_BYTES = 16 << 20;
    private static final long WINDOW_BYTES_PER_HANDLER = 128 << 10;
    /** How many windows of messages may wait to be settled later. */
    private static final int HELD_WINDOWS = 4;

    /**
     * The more keys are held, the more messages must wait, and those come later one by one, each cut out of its batch.
     * With few held, most batches go out whole.
     */
    private static final int AHEAD_BY_KEY = 256;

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
    private Subscription latest;
    /**
     * A slice may have waited anywhere on its way, as when this process was frozen. But it was leased after this, when a
     * request left whose answer the stream has brought before it.
     */
    private long leasedAfterNanos;

    private final Map<TopicQueue, Turn> turns = new HashMap<>();
    private int turnsOut;

    private record TopicQueue(int topicId, int queue) {}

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
        latest = subscription;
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
        synchronized (settler) {
            leasedAfterNanos = System.nanoTime();
        }
        from.send(ConsumeRequest.newBuilder()
                .setSubscribe(settler.subscription.request())
                .build());
    }

    @Override
    public void received(Link<ConsumeRequest, ConsumeResponse> from, ConsumeResponse response) {
        List<Work> shared = new ArrayList<>(response.getSlicesCount());
        synchronized (settler) {
            if (from != link) {
                return;
            }
            if (response.getSubscribed()) {
                flowing = true;
                failures = 0;
                settler.rideOn(from);
            }
            latest = latest.updated(cluster.directory());
            for (Slice slice : response.getSlicesList()) {
                accept(slice, shared);
            }
            if (response.hasSettled()) {
                long askedNanos = settler.streamAnswered(response.getSettled());
                leasedAfterNanos += Math.max(0, askedNanos - leasedAfterNanos);
            }
            topUp();
        }
        if (response.getSubscribed()) {
            subscribed.complete(null);
        }
        if (!shared.isEmpty()) {
            inbox.add(shared);
        }
        if (inbox.allowance.isSpent()) {
            owner.filled();
        }
    }

    /** Takes as much of a slice as the listener may, and releases the rest. */
    private void accept(Slice slice, List<Work> shared) {
        LeasedSlice leased = new LeasedSlice(settler, slice);
        leased.renewed(leasedAfterNanos);
        settler.hold(leased);
        credit -= leased.count();
        creditBytes -= leased.bytes();
        Turn turn = slice.getInTurn()
                ? turns.computeIfAbsent(new TopicQueue(slice.getTopicId(), slice.getQueue()), queue -> new Turn(this))
                : null;
        boolean ordered = turn != null || latest.ordered();
        boolean wanted = !inbox.isClosed() && (turn == null || turn.admits(slice.getLease()));
        int taken = wanted ? inbox.allowance.take(leased.count(), ordered) : 0;
        if (taken < leased.count()) {
            settler.release(leased, taken);
            if (turn != null) {
                turn.cut();
            }
        }
        if (taken > 0) {
            unhandled += taken;
            unhandledBytes += leased.bytes();
            Work work = new Work(this, leased, taken, ordered, turn);
            if (turn == null) {
                shared.add(work);
            } else {
                turn.add(work);
            }
        }
    }

    /** Whether the lease of ordered work is running. When its clock cannot tell, it asks the broker and waits. */
    boolean awaitSafe(Work work) {
        while (!work.slice.isSafe()) {
            CompletableFuture<Void> answer;
            synchronized (settler) {
                if (work.unclaimed() == 0 || inbox.isClosed()) {
                    return false;
                }
                if (work.slice.lost) {
                    abandon(work);
                    return false;
                }
                answer = settler.verify();
            }
            try {
                answer.join();
            } catch (CompletionException | CancellationException e) { // A caller's ack may share the future.
                abandon(work);
                return false;
            }
        }
        return true;
    }

    /** Gives back the ordered messages that no handler has claimed, and those in turn behind them. */
    void abandon(Work work) {
        synchronized (settler) {
            if (work.turn != null) {
                work.turn.breakOff(work.slice.slice.getLease());
            } else {
                giveBack(work);
            }
        }
    }

    /** The caller holds the monitor. */
    void giveBack(Work work) {
        int from = work.claimRest();
        if (from < work.count) {
            settler.release(work.slice, from);
            inbox.allowance.refund(work.count - from);
            done(work, work.count - from);
        }
    }

    /** A handler has ended. Says whether it may go on with the same work. */
    boolean handled(Work work, int index, LeasedMessage message, @Nullable Ruling thrown) {
        synchronized (settler) {
            message.handlerEnded(thrown);
            done(work, 1);
            topUp();
            // The key's next message, or the queue's next holder, waits for this. Quick handlers that have more to do
            // soon ask for credit, which takes it along.
            if (work.ordered && (unhandled < inbox.pace.concurrency() || inbox.pace.ahead() < AHEAD_BY_KEY)) {
                settler.hurry();
            }
            return work.turn == null || work.turn.handled(work.slice, index, message.letsNextStart());
        }
    }

    private void done(Work work, int messages) {
        unhandled -= messages;
        work.unhandled -= messages;
        if (work.unhandled == 0) {
            unhandledBytes -= work.slice.bytes();
        }
    }

    /** The caller holds the monitor, as for {@link #turnReturned}. */
    void turnDue(Work work) {
        turnsOut++;
        inbox.add(List.of(work));
    }

    void turnReturned() {
        turnsOut--;
    }

    /** A handler puts down a queue's work. */
    void putDown(Turn turn) {
        synchronized (settler) {
            turn.returned();
            topUp();
        }
    }

    /** Called a few times in the length of a lease. */
    void tick() {
        synchronized (settler) {
            turns.values().removeIf(Turn::review);
            settler.renew();
            topUp();
        }
    }

    /** Grants credit once half of the work ahead is done, so that a request serves many messages. */
    private void topUp() {
        boolean byKey = latest.ordered() && turns.isEmpty();
        int ahead = Math.min(
                inbox.pace.ahead(), byKey ? Math.max(AHEAD_BY_KEY, inbox.pace.concurrency()) : Integer.MAX_VALUE);
        long pace = (long) inbox.pace.concurrency() + ahead;
        long messages = pace - credit - unhandled;
        long bytes = windowBytes - creditBytes - unhandledBytes;
        boolean bytesDue = bytes >= windowBytes / 2;
        // What waits its turn is of no use to an idle handler, so ask for one more, which may be another queue's.
        boolean idleHandler =
                credit == 0 && !turns.isEmpty() && turnsOut < inbox.pace.concurrency() && unhandled < 2 * pace;
        // So few are at hand that the round trips are the cost, and each then does for a whole window.
        boolean quickByKey = byKey && inbox.pace.ahead() > ahead;
        boolean due = quickByKey ? (messages > ahead || unhandled == 0) : messages > ahead / 2;
        if ((!due && !bytesDue && !idleHandler) || !flowing || settler.isBehind(HELD_WINDOWS * windowBytes)) {
            return;
        }
        messages =
                Math.max(0, Math.min(idleHandler ? Math.max(1, messages) : messages, inbox.allowance.left() - credit));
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
