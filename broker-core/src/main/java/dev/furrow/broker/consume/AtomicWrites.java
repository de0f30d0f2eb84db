package dev.furrow.broker.consume;

import dev.furrow.api.ApiException;
import dev.furrow.api.Runs;
import dev.furrow.broker.lead.Context;
import dev.furrow.broker.sequence.Produce;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.v1.ProgressRecord;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Verdict;
import dev.furrow.v1.WriteRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends and acks that share one entry. The dispatcher owns the leases and the sequencer the sends, so the leases are
 * checked here and pinned, which keeps them from ending or passing to anyone else until the sequencer has decided.
 */
public final class AtomicWrites {
    private static final int MAX_ACKS = 16_384;

    private final Context context;
    private final Subscriptions subscriptions;

    AtomicWrites(Context context, Subscriptions subscriptions) {
        this.context = context;
        this.subscriptions = subscriptions;
    }

    /** {@code sends} is made from the request's own. */
    public CompletableFuture<ProduceResponse> write(WriteRequest request, Produce sends) {
        Marks marks = new Marks();
        List<Claim> pinned = new ArrayList<>();
        // Even a lost lease goes to the sequencer: it may have been lost to this very write, whose answer went astray.
        ApiException refusal = request.getAcksCount() == 0 ? null : pin(request, marks, pinned);
        ProgressRecord.Builder acks =
                ProgressRecord.newBuilder().setGroupId(request.getGroupId()).addAllMarks(marks.list());
        CompletableFuture<ProduceResponse> decided =
                context.sequencer().submit(sends.atomically(acks.build(), refusal));
        CompletableFuture<Boolean> applied = decided.handle((response, error) -> error == null && sends.hasAcked());
        return context.then(applied, committed -> {
            pinned.forEach(claim -> unpin(claim, committed));
            return decided;
        });
    }

    private @Nullable ApiException pin(WriteRequest request, Marks marks, List<Claim> pinned) {
        List<Settlement> acks = request.getAcksList();
        if (acks.stream().mapToLong(ack -> 1 + ack.getGapsCount() / 2).sum() > MAX_ACKS) {
            throw new ApiException(ErrorCode.TOO_LARGE, "an atomic write may ack at most " + MAX_ACKS + " ranges");
        }
        if (acks.stream().anyMatch(ack -> ack.getVerdict() != Verdict.VERDICT_ACK)) {
            throw ApiException.invalid("an atomic write can only ack");
        }
        if (!context.state().catalog().isDeleted(request.getGroupId())) {
            context.lookup(request.getSends().getCatalog()).group(request.getGroupId());
        }
        @Nullable QueueLeases[] queues = Settling.targets(request.getGroupId(), acks, subscriptions);
        for (int i = 0; i < queues.length; i++) {
            Settlement ack = acks.get(i);
            QueueLeases queue = queues[i];
            if (queue == null) {
                return leaseLost();
            }
            for (Runs.Run run : Settling.runs(ack)) {
                if (!queue.change(
                        run.from(),
                        run.to(),
                        claim -> claim.isLease(ack.getLease()),
                        (from, to, leased) -> pinned.add(queue.pin(from, to, leased)))) {
                    return leaseLost();
                }
                queue.mark(run.from(), run.to(), null, marks);
            }
        }
        return null;
    }

    private static ApiException leaseLost() {
        return new ApiException(ErrorCode.LEASE_LOST, "a message's lease has ended, so nothing was written");
    }

    private void unpin(Claim claim, boolean committed) {
        QueueLeases queue = claim.queue;
        if (committed) {
            queue.ackPinned(claim, claim.from, claim.to);
            context.meters().acked(claim.to - claim.from);
        } else {
            queue.change(claim.from, claim.to, claim::equals, queue::place);
            queue.subscription.logSoon(queue, claim.from, claim.to);
        }
    }
}
