package dev.furrow.broker.consume;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.api.Runs;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.v1.Standing;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Verdict;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries out one request's settlements, and collects the marks that record them. */
final class Settling {
    private static final long MAX_CHANGED = 2 * Subscription.UNSETTLED_CAP;

    final Marks marks = new Marks();
    final SettleResponse.Builder response = SettleResponse.newBuilder();
    long ackedMessages;

    /** A bad settlement refuses the whole request, before anything has changed. */
    Settling(int groupId, List<Settlement> settlements, Subscriptions subscriptions) {
        @Nullable QueueLeases[] targets = targets(groupId, settlements, subscriptions);
        for (int i = 0; i < targets.length; i++) {
            QueueLeases queue = targets[i];
            if (queue == null || !settle(settlements.get(i), queue)) {
                response.addLost(i);
            }
        }
    }

    /** Checks each settlement and finds its queue, which is null if the subscription is gone. */
    static @Nullable QueueLeases[] targets(int groupId, List<Settlement> settlements, Subscriptions subscriptions) {
        @Nullable QueueLeases[] targets = new QueueLeases[settlements.size()];
        long changed = 0;
        for (int i = 0; i < targets.length; i++) {
            Settlement settlement = settlements.get(i);
            Subscription subscription = subscriptions.find(groupId, settlement.getTopicId());
            if (subscription != null) {
                targets[i] = check(settlement, subscription);
                // An ack removes what it touches, but the other verdicts can touch the same ranges again and again.
                changed += settlement.getVerdict() == Verdict.VERDICT_ACK ? 0 : settlement.getCount();
            }
        }
        if (changed > MAX_CHANGED) {
            throw new ApiException(
                    ErrorCode.TOO_LARGE, "a request may fail, release or extend at most " + MAX_CHANGED + " messages");
        }
        return targets;
    }

    private static QueueLeases check(Settlement settlement, Subscription subscription) {
        QueueLeases queue = subscription.queue(settlement.getQueue());
        if (queue == null) {
            throw ApiException.invalid("a settlement names a queue that this shard does not have");
        }
        long offset = settlement.getOffset();
        List<Runs.Run> runs = runs(settlement);
        if (settlement.getCount() <= 0
                || offset < 0
                || offset > queue.queue.end()
                || runs.get(runs.size() - 1).to() > queue.queue.end()) {
            throw ApiException.invalid("a settlement names messages that its queue does not have");
        }
        Duration millis = Duration.ofMillis(Integer.toUnsignedLong(settlement.getMillis()));
        switch (settlement.getVerdict()) {
            case VERDICT_ACK, VERDICT_RELEASE, VERDICT_REJECT -> {}
            case VERDICT_EXTEND -> Limits.checkLease(millis);
            case VERDICT_FAIL -> {
                if (millis.compareTo(Limits.LEASE_MAX) > 0) {
                    throw ApiException.invalid("the wait before a retry may be at most 12h");
                }
            }
            default -> throw ApiException.invalid("a settlement has no verdict");
        }
        return queue;
    }

    static List<Runs.Run> runs(Settlement settlement) {
        return Runs.of(settlement.getOffset(), settlement.getCount(), settlement.getGapsList());
    }

    private boolean settle(Settlement settlement, QueueLeases queue) {
        List<Runs.Run> runs = runs(settlement);
        if (settlement.getVerdict() == Verdict.VERDICT_ACK) {
            boolean counts = queue.isOfThisEpoch(settlement.getLease());
            if (counts) {
                ack(queue, runs);
            }
            return counts;
        }
        boolean whole = true;
        for (Runs.Run run : runs) {
            whole &= queue.change(
                    run.from(), run.to(), claim -> claim.isLease(settlement.getLease()), (from, to, leased) -> {
                        change(settlement, queue, from, to, leased);
                        queue.describe(from, to, marks);
                    });
        }
        return whole;
    }

    private void ack(QueueLeases queue, List<Runs.Run> runs) {
        for (Runs.Run run : runs) {
            queue.ack(run.from(), run.to());
            ackedMessages += run.to() - run.from();
        }
        long from = runs.get(0).from();
        long to = runs.get(runs.size() - 1).to();
        // The gaps that a filter leaves are acked already, and one range is cheaper to log and to replay.
        if (runs.size() > 1 && !queue.isRestoring() && queue.firstUnacked(from) >= to) {
            queue.mark(from, to, null, marks);
        } else {
            runs.forEach(run -> queue.mark(run.from(), run.to(), null, marks));
        }
    }

    private static void change(Settlement settlement, QueueLeases queue, long from, long to, Standing leased) {
        int attempts = leased.getAttempts();
        switch (settlement.getVerdict()) {
            case VERDICT_RELEASE -> queue.release(from, to, leased);
            case VERDICT_EXTEND ->
                queue.place(
                        from,
                        to,
                        leased.toBuilder().setMillis(settlement.getMillis()).build());
            case VERDICT_REJECT -> queue.endAttempt(from, to, leased, null, settlement.getError());
            default -> {
                int wait = settlement.hasMillis()
                        ? settlement.getMillis()
                        : Standings.backoffMillis(queue.subscription.group, attempts);
                queue.endAttempt(from, to, leased, Standings.retrying(attempts, wait), settlement.getError());
            }
        }
    }
}
