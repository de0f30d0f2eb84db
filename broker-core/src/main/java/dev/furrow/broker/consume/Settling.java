package dev.furrow.broker.consume;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.broker.state.Progress;
import dev.furrow.broker.v1.Mark;
import dev.furrow.broker.v1.Standing;
import dev.furrow.broker.v1.Standing.State;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Group;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Carries out one request's settlements, and collects the marks that record them. */
final class Settling {
    private static final long MAX_CHANGED = 2 * Subscription.UNSETTLED_CAP;

    final List<Mark> marks = new ArrayList<>();
    final SettleResponse.Builder response = SettleResponse.newBuilder();
    long ackedMessages;

    private final Group group;

    /** A bad settlement refuses the whole request, before anything has changed. */
    Settling(Group group, List<Settlement> settlements, Subscriptions subscriptions) {
        this.group = group;
        // An ack removes what it touches, but the other verdicts can touch the same ranges again and again.
        long changed = settlements.stream()
                .filter(settlement -> settlement.getVerdict() != Verdict.VERDICT_ACK)
                .mapToLong(settlement -> Integer.toUnsignedLong(settlement.getCount()))
                .sum();
        if (changed > MAX_CHANGED) {
            throw new ApiException(
                    ErrorCode.TOO_LARGE, "a request may fail, release or extend at most " + MAX_CHANGED + " messages");
        }
        Subscription[] targets = new Subscription[settlements.size()];
        for (int i = 0; i < targets.length; i++) {
            Subscription found =
                    subscriptions.find(group.getId(), settlements.get(i).getTopicId());
            if (found != null) {
                check(settlements.get(i), found);
                targets[i] = found;
            }
        }
        for (int i = 0; i < targets.length; i++) {
            if (targets[i] == null || !settle(settlements.get(i), targets[i])) {
                response.addLost(i);
            }
        }
    }

    private static void check(Settlement settlement, Subscription subscription) {
        long end = queue(settlement, subscription).queue.end();
        long offset = settlement.getOffset();
        if (settlement.getCount() <= 0 || offset < 0 || offset > end - settlement.getCount()) {
            throw ApiException.invalid("a settlement names messages that its queue does not have");
        }
        Duration millis = Duration.ofMillis(Integer.toUnsignedLong(settlement.getMillis()));
        switch (settlement.getVerdict()) {
            case VERDICT_ACK, VERDICT_RELEASE -> {}
            case VERDICT_EXTEND -> Limits.checkLease(millis);
            case VERDICT_FAIL -> {
                if (millis.compareTo(Limits.LEASE_MAX) > 0) {
                    throw ApiException.invalid("the wait before a retry may be at most 12h");
                }
            }
            default -> throw ApiException.invalid("a settlement has no verdict");
        }
    }

    private boolean settle(Settlement settlement, Subscription subscription) {
        QueueLeases queue = queue(settlement, subscription);
        long from = settlement.getOffset();
        long to = from + settlement.getCount();
        if (settlement.getVerdict() != Verdict.VERDICT_ACK) {
            return queue.change(from, to, settlement.getLease(), leased -> after(settlement, leased), marks::add);
        }
        queue.ack(from, to);
        subscription.afterAck();
        marks.add(Progress.mark(settlement.getTopicId(), settlement.getQueue(), from, to, null));
        ackedMessages += settlement.getCount();
        return true;
    }

    private Standing after(Settlement settlement, Standing leased) {
        int attempts = leased.getAttempts();
        return switch (settlement.getVerdict()) {
            case VERDICT_RELEASE -> QueueLeases.ready(attempts - 1);
            case VERDICT_EXTEND ->
                leased.toBuilder().setMillis(settlement.getMillis()).build();
            default ->
                QueueLeases.standing(
                        State.RETRYING,
                        attempts,
                        0,
                        settlement.hasMillis() ? settlement.getMillis() : backoff(attempts));
        };
    }

    private int backoff(int attempts) {
        long first = Duration.ofSeconds(
                        group.getBackoff().getSeconds(), group.getBackoff().getNanos())
                .toMillis();
        return (int) Math.min(first << Math.min(attempts - 1, Integer.SIZE), Limits.BACKOFF_MAX.toMillis());
    }

    private static QueueLeases queue(Settlement settlement, Subscription subscription) {
        QueueLeases queue = subscription.queue(settlement.getQueue());
        if (queue == null) {
            throw ApiException.invalid("a settlement names a queue that this shard does not have");
        }
        return queue;
    }
}
