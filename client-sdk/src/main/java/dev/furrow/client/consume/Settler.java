package dev.furrow.client.consume;

import static java.util.Objects.requireNonNull;

import dev.furrow.client.FurrowException;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Link;
import dev.furrow.client.cluster.Meters;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.ConsumeRequest;
import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.SettleRequest;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Verdict;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Carries one consumer's settlements to one shard: on its stream while it has one, and otherwise by {@code Settle}, one
 * call at a time. A round that a broken stream leaves unanswered is sent again. Its monitor guards all state, including
 * that of its slices.
 */
final class Settler {
    /** How long a settlement that nobody waits for may wait for company. */
    private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final int RIDING_MAX = 64;
    private static final long HELD_MESSAGES_MAX = 1 << 20;

    final Subscription subscription;
    final int shard;

    private final Cluster cluster;
    private Round open = new Round();
    private final Deque<Round> sealed = new ArrayDeque<>();
    private final Deque<Round> riding = new ArrayDeque<>();
    private @Nullable Link<ConsumeRequest, ConsumeResponse> stream;
    private boolean calling;
    private boolean lingering;
    private boolean hurrying;
    private @Nullable CompletableFuture<Void> idle;
    private long acked;

    private final Set<LeasedSlice> held = new LinkedHashSet<>();
    private long heldBytes;
    private long heldMessages;
    private CompletableFuture<Void> renewed = CompletableFuture.completedFuture(null);
    private int openWrites;
    private CompletableFuture<Void> writesEnded = CompletableFuture.completedFuture(null);

    Settler(Cluster cluster, Subscription subscription, int shard) {
        this.cluster = cluster;
        this.subscription = subscription;
        this.shard = shard;
    }

    /** A caller's own ruling. It is sent even on a settled message, and the broker judges it. */
    synchronized CompletableFuture<Void> settle(LeasedSlice slice, int index, Ruling ruling) {
        boolean first = ruling.verdict() != Verdict.VERDICT_EXTEND && markSettled(slice, index, ruling);
        CompletableFuture<Void> committed;
        if (first && !ruling.reportsLoss()) {
            open.ack(slice, index);
            committed = open.committed();
        } else {
            open.decide(slice, index, ruling);
            committed = open.lastDecisionCommitted();
        }
        added();
        slice.changed();
        hurry();
        // Asked last: if the connection is open now, its control thread has taken the flush.
        return cluster.isClosed() ? CompletableFuture.failedFuture(Cluster.closed()) : committed;
    }

    /** A ruling that nobody waits for, unless the message is settled. The caller holds the monitor. */
    void conclude(LeasedSlice slice, int index, Ruling ruling) {
        if (!markSettled(slice, index, ruling)) {
            return;
        }
        if (ruling.isAck()) {
            open.ack(slice, index);
        } else {
            open.decide(slice, index, ruling);
        }
        added();
    }

    /** Gives back the unsettled messages from {@code from} on. */
    synchronized void release(LeasedSlice slice, int from) {
        for (int index = from; index < slice.count(); index++) {
            conclude(slice, index, Ruling.RELEASE);
        }
        hurry();
    }

    synchronized void writeBegan() {
        if (openWrites++ == 0) {
            writesEnded = new CompletableFuture<>();
        }
    }

    synchronized void ackedByWrite(LeasedSlice slice, int index) {
        if (markSettled(slice, index, Ruling.ACK)) {
            acked++;
            meters().acked(1);
        }
    }

    synchronized void writeEnded() {
        if (--openWrites == 0) {
            CompletableFuture<Void> ended = writesEnded;
            cluster.threads().control(() -> ended.complete(null));
        }
    }

    /** Takes {@code slice} among those that {@link #renew} keeps leased until they are settled. */
    synchronized void hold(LeasedSlice slice) {
        slice.held = true;
        held.add(slice);
        heldBytes += slice.bytes();
        heldMessages += slice.count();
    }

    /** Extends the leases that were already held at the previous call. */
    synchronized void renew() {
        if (!sealed.isEmpty() || open.renews) {
            return; // The leader is slow or away, and renewals would only pile up.
        }
        for (LeasedSlice slice : held) {
            if (slice.aged) {
                renew(slice);
            }
            slice.aged = !slice.aged;
        }
        flush();
    }

    private void renew(LeasedSlice slice) {
        Ruling extension = Ruling.extend(subscription.request().getLeaseMillis());
        int from = slice.settled.nextClearBit(0);
        while (from < slice.count()) {
            int next = slice.settled.nextSetBit(from);
            int to = next < 0 ? slice.count() : next;
            open.renew(slice, from, to, extension);
            renewed = open.committed();
            added();
            from = slice.settled.nextClearBit(to);
        }
    }

    /** Renews the leases that may have run out, unless a renewal is on its way. Completes with the answer. */
    synchronized CompletableFuture<Void> verify() {
        if (renewed.isDone()) {
            for (LeasedSlice slice : held) {
                if (!slice.lost && !slice.isSafe()) {
                    renew(slice);
                }
            }
            flush();
        }
        return renewed;
    }

    /** Releases all that it holds, and completes once every settlement is answered or has failed. */
    synchronized CompletableFuture<Void> finish() {
        if (openWrites > 0) { // A release would take their leases from under them.
            return writesEnded.thenCompose(ended -> finish());
        }
        List.copyOf(held).forEach(slice -> release(slice, 0));
        if (idle == null || idle.isDone()) {
            idle = new CompletableFuture<>();
        }
        CompletableFuture<Void> finished = idle;
        flush();
        advance();
        return finished;
    }

    Meters meters() {
        return cluster.meters();
    }

    synchronized long acked() {
        return acked;
    }

    /** Whether so much is unsettled or unconfirmed that the stream should bring no more. The caller holds the monitor. */
    boolean isBehind(long heldBytesMax) {
        return riding.size() >= RIDING_MAX || heldBytes >= heldBytesMax || heldMessages >= HELD_MESSAGES_MAX;
    }

    synchronized void rideOn(Link<ConsumeRequest, ConsumeResponse> link) {
        stream = link;
        flush();
    }

    /** Sends nothing more on the stream, whose open rounds are still to be answered. */
    synchronized void leaveStream() {
        flush();
        stream = null;
    }

    synchronized void streamEnded() {
        stream = null;
        while (!riding.isEmpty()) {
            sealed.addFirst(riding.removeLast());
        }
        flush();
    }

    /** Returns a time before which the broker had not seen the answered request. */
    synchronized long streamAnswered(SettleResponse response) {
        Round round = riding.removeFirst();
        confirm(round, response);
        return round.sealedNanos;
    }

    /** Sends credit on the stream, and with it whatever waits. */
    synchronized void sendWith(ConsumeRequest.Builder request) {
        Link<ConsumeRequest, ConsumeResponse> link = requireNonNull(stream);
        seal();
        do {
            Round round = sealed.pollFirst();
            if (round != null) {
                riding.addLast(round);
                request.addAllSettlements(round.settlements());
            }
            link.send(request.build());
            request.clear();
        } while (!sealed.isEmpty());
    }

    private boolean markSettled(LeasedSlice slice, int index, Ruling ruling) {
        if (slice.settled.get(index)) {
            return false;
        }
        slice.settled.set(index);
        if (!ruling.isAck()) {
            slice.firstUnacked = Math.min(slice.firstUnacked, index);
        }
        if (--slice.unsettled == 0 && slice.held) {
            held.remove(slice);
            heldBytes -= slice.bytes();
            heldMessages -= slice.count();
        }
        return true;
    }

    private void added() {
        if (open.isFull()) {
            seal();
        }
        if (!lingering) {
            lingering = true;
            cluster.threads().after(LINGER_NANOS, this::lingered);
        }
    }

    private synchronized void lingered() {
        lingering = false;
        flush();
    }

    /**
     * Sends soon. While a round is on its way, the next one gathers instead, and leaves with the answer. The caller
     * holds the monitor.
     */
    void hurry() {
        if (!hurrying && !(open.isEmpty() && sealed.isEmpty())) {
            hurrying = true;
            if (riding.isEmpty() && !calling) {
                cluster.threads().control(this::flush);
            }
        }
    }

    private void seal() {
        hurrying = false;
        if (!open.isEmpty()) {
            open.seal();
            sealed.addLast(open);
            open = new Round();
        }
    }

    private synchronized void flush() {
        if (open.isEmpty() && sealed.isEmpty()) {
            hurrying = false;
        } else if (stream != null) {
            sendWith(ConsumeRequest.newBuilder());
        } else if (!calling) {
            seal();
            call(sealed.removeFirst());
        }
    }

    private void call(Round round) {
        calling = true;
        SettleRequest request = SettleRequest.newBuilder()
                .setCatalog(subscription.request().getCatalog())
                .setGroupId(subscription.request().getGroupId())
                .addAllSettlements(round.settlements())
                .build();
        Futures.when(
                cluster.call(shard, BrokerGrpc.getSettleMethod(), request),
                response -> callAnswered(round, response),
                failure -> callFailed(round, failure));
    }

    private synchronized void callAnswered(Round round, SettleResponse response) {
        calling = false;
        confirm(round, response);
    }

    private synchronized void callFailed(Round round, FurrowException failure) {
        calling = false;
        List<Round> failed = new ArrayList<>(List.of(round));
        // Those behind it would each wait for the timeout in turn.
        if (failure.isRetriable() && stream == null) {
            seal();
            failed.addAll(sealed);
            sealed.clear();
        }
        cluster.threads().pool(() -> failed.forEach(each -> each.fail(failure)));
        advance();
    }

    private void confirm(Round round, SettleResponse response) {
        acked += round.ackCount();
        meters().acked(round.ackCount());
        round.inform(response);
        if (round.isAwaited()) {
            cluster.threads().pool(() -> round.complete(response));
        }
        advance();
    }

    private void advance() {
        if (hurrying || stream == null) {
            flush();
        }
        if (idle != null && !calling && open.isEmpty() && sealed.isEmpty() && riding.isEmpty()) {
            CompletableFuture<Void> finished = idle;
            idle = null;
            // Not here, where the monitor is held.
            cluster.threads().control(() -> finished.complete(null));
        }
    }
}
