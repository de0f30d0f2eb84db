package dev.furrow.client.consume;

import dev.furrow.client.FurrowException;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Verdict;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The settlements that one request carries, and the futures that wait for its answer. */
final class Round {
    static final int NO_MILLIS = -1;
    /** Keeps a request far below its limit. */
    static final int SETTLEMENTS_MAX = 16_384;

    /** Whether it carries a renewal of held leases. */
    boolean renews;

    private final List<Decision> decisions = new ArrayList<>();
    private final List<LeasedSlice> acked = new ArrayList<>();
    private final List<Settlement> settlements = new ArrayList<>();
    private @Nullable CompletableFuture<Void> acksCommitted;
    private boolean awaited;
    /** Never less than the settlements that it will have. */
    private int size;

    /** A verdict on consecutive messages, other than their first ack. */
    private static final class Decision {
        final LeasedSlice slice;
        final Verdict verdict;
        final int millis;
        final int from;
        int to;

        @Nullable
        CompletableFuture<Void> committed;

        Decision(LeasedSlice slice, int from, int to, Verdict verdict, int millis) {
            this.slice = slice;
            this.from = from;
            this.to = to;
            this.verdict = verdict;
            this.millis = millis;
        }
    }

    boolean isEmpty() {
        return size == 0;
    }

    boolean isFull() {
        return size >= SETTLEMENTS_MAX;
    }

    /** Whether a caller holds one of its futures. */
    boolean isAwaited() {
        return awaited;
    }

    void ack(LeasedSlice slice, int index) {
        if (slice.unsentAcks.isEmpty()) {
            acked.add(slice);
        }
        if (index == 0 || !slice.unsentAcks.get(index - 1)) {
            size++;
        }
        slice.unsentAcks.set(index);
    }

    CompletableFuture<Void> acksCommitted() {
        awaited = true;
        if (acksCommitted == null) {
            acksCommitted = new CompletableFuture<>();
        }
        return acksCommitted;
    }

    void decide(LeasedSlice slice, int from, int to, Verdict verdict, int millis) {
        Decision last = decisions.isEmpty() ? null : decisions.get(decisions.size() - 1);
        if (last != null
                && last.slice == slice
                && last.to == from
                && last.verdict == verdict
                && last.millis == millis) {
            last.to = to;
        } else {
            decisions.add(new Decision(slice, from, to, verdict, millis));
            size++;
        }
    }

    CompletableFuture<Void> lastDecisionCommitted() {
        awaited = true;
        Decision last = decisions.get(decisions.size() - 1);
        if (last.committed == null) {
            last.committed = new CompletableFuture<>();
        }
        return last.committed;
    }

    /** Fixes its settlements: the decisions in order, then the acks, so that a renewal never follows its own ack. */
    void seal() {
        for (Decision decision : decisions) {
            Settlement.Builder settlement = decision.slice.settlement(decision.from, decision.to, decision.verdict);
            if (decision.millis != NO_MILLIS) {
                settlement.setMillis(decision.millis);
            }
            settlements.add(settlement.build());
        }
        for (LeasedSlice slice : acked) {
            BitSet acks = slice.unsentAcks;
            int from = acks.nextSetBit(0);
            while (from >= 0) {
                int to = acks.nextClearBit(from);
                settlements.add(slice.settlement(from, to, Verdict.VERDICT_ACK).build());
                from = acks.nextSetBit(to);
            }
            acks.clear();
        }
        acked.clear();
    }

    List<Settlement> settlements() {
        return settlements;
    }

    /** How many messages it acks for the first time. */
    long ackCount() {
        long count = 0;
        for (int i = decisions.size(); i < settlements.size(); i++) {
            count += settlements.get(i).getCount();
        }
        return count;
    }

    void complete(SettleResponse response) {
        Set<Integer> lost = Set.copyOf(response.getLostList());
        for (int i = 0; i < decisions.size(); i++) {
            Decision decision = decisions.get(i);
            if (decision.committed == null) {
                continue;
            }
            if (lost.contains(i) && decision.verdict != Verdict.VERDICT_ACK) {
                decision.committed.completeExceptionally(new FurrowException(
                        ErrorCode.LEASE_LOST,
                        "the lease had ended, so the message may be with another consumer: use a longer lease"));
            } else {
                decision.committed.complete(null);
            }
        }
        if (acksCommitted != null) {
            acksCommitted.complete(null);
        }
    }

    void fail(FurrowException failure) {
        for (Decision decision : decisions) {
            if (decision.committed != null) {
                decision.committed.completeExceptionally(failure);
            }
        }
        if (acksCommitted != null) {
            acksCommitted.completeExceptionally(failure);
        }
    }
}
