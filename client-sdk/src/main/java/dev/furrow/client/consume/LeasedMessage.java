package dev.furrow.client.consume;

import dev.furrow.api.Limits;
import dev.furrow.client.Delivery;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.read.SliceMessage;
import dev.furrow.v1.Subscribe;
import dev.furrow.v1.Verdict;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** One message of a leased slice. */
final class LeasedMessage extends SliceMessage implements Delivery {
    private final LeasedSlice leased;
    /** Only the handler's thread touches it. */
    private boolean deferred;

    LeasedMessage(LeasedSlice leased, int index) {
        super(leased, index);
        this.leased = leased;
    }

    @Override
    public int attempt() {
        return leased.slice.getAttempt();
    }

    @Override
    public String receipt() {
        Subscribe subscribe = leased.settler.subscription.request();
        Receipt.Target target =
                new Receipt.Target(subscribe.getCatalog(), subscribe.getGroupId(), leased.settler.shard);
        return new Receipt(target, leased.slice.getTopicId(), queue(), offset(), leased.slice.getLease()).encode();
    }

    @Override
    public CompletableFuture<Void> ack() {
        return settle(Verdict.VERDICT_ACK, Round.NO_MILLIS);
    }

    @Override
    public CompletableFuture<Void> fail() {
        return settle(Verdict.VERDICT_FAIL, Round.NO_MILLIS);
    }

    @Override
    public CompletableFuture<Void> fail(Duration delay) {
        Checks.within("a retry's delay", delay, Duration.ZERO, Limits.LEASE_MAX);
        return settle(Verdict.VERDICT_FAIL, (int) delay.toMillis());
    }

    @Override
    public CompletableFuture<Void> release() {
        return settle(Verdict.VERDICT_RELEASE, Round.NO_MILLIS);
    }

    @Override
    public CompletableFuture<Void> extend(Duration lease) {
        return settle(Verdict.VERDICT_EXTEND, Checks.leaseMillis(lease));
    }

    @Override
    public void settleLater() {
        deferred = true;
    }

    boolean isDeferred() {
        return deferred;
    }

    private CompletableFuture<Void> settle(Verdict verdict, int millis) {
        return leased.settler.settle(leased, index, verdict, millis);
    }
}
