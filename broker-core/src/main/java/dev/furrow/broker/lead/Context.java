package dev.furrow.broker.lead;

import dev.furrow.api.ApiException;
import dev.furrow.broker.metrics.BrokerMeters;
import dev.furrow.broker.read.Courier;
import dev.furrow.broker.sequence.Sequencer;
import dev.furrow.broker.state.Clock;
import dev.furrow.broker.state.Lookup;
import dev.furrow.broker.state.ShardState;
import dev.furrow.v1.CatalogStamp;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The collaborators of a leader's duties.
 *
 * @param dispatcher runs an action on the dispatcher's thread, once all that was committed before the call has been
 *     dispatched, or never if the leadership ends first
 */
public record Context(
        int shard,
        ShardState state,
        Sequencer sequencer,
        Courier courier,
        Timers timers,
        Clock clock,
        BrokerMeters meters,
        Consumer<Action> dispatcher) {

    /** What it throws stops the broker. */
    public interface Action {
        void run() throws IOException;
    }

    /** The next step of a duty. It may refuse with an {@link ApiException}; anything else stops the broker. */
    public interface Step<T, R> {
        CompletableFuture<R> run(T value) throws IOException;
    }

    public Lookup lookup(CatalogStamp stamp) {
        return new Lookup(state.catalog(), stamp);
    }

    /** Goes on with {@code step} on the dispatcher's thread, if {@code first} succeeds. */
    public <T, R> CompletableFuture<R> then(CompletableFuture<T> first, Step<T, R> step) {
        // The chain is linked here, not when the first completes, or its later stages could run on that other thread.
        CompletableFuture<CompletableFuture<R>> result = new CompletableFuture<>();
        var unused = first.whenComplete((value, error) -> {
            if (error != null) {
                result.completeExceptionally(error);
                return;
            }
            dispatcher.accept(() -> {
                try {
                    result.complete(step.run(value));
                } catch (ApiException e) {
                    result.completeExceptionally(e);
                }
            });
        });
        return result.thenCompose(next -> next);
    }

    /** Runs {@code action} on the dispatcher's thread, if {@code first} succeeds. */
    public void after(CompletableFuture<?> first, Action action) {
        var unused = first.thenRun(() -> dispatcher.accept(action));
    }
}
