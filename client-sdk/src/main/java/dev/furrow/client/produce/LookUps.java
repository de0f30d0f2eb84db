package dev.furrow.client.produce;

import dev.furrow.client.FurrowException;
import dev.furrow.client.Message;
import dev.furrow.client.SendException;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory.Stamped;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Topic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;

/**
 * The sends of a producer that never waits, while shard 1 is asked about their topics. Each topic's go on in order.
 * They have room of their own, so that they hold up no send to a topic that is known. Safe for any thread.
 */
final class LookUps {
    /** About what the heap spends on a send's call and futures. */
    private static final int OVERHEAD_BYTES = 2 << 10;

    private final Cluster cluster;
    private final long capacityBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    /** For each topic that has a line: completes when the last send in it is out of the way. */
    private final Map<String, CompletableFuture<Void>> lastInLine = new ConcurrentHashMap<>();

    LookUps(Cluster cluster, long capacityBytes) {
        this.cluster = cluster;
        this.capacityBytes = capacityBytes;
    }

    boolean hasLine(String topic) {
        return lastInLine.containsKey(topic);
    }

    /** Hands {@code send} the message and its topic: at once, or else a copy when its turn has come. */
    CompletableFuture<SendReceipt> onceFound(
            Message given, BiFunction<Message, Stamped<Topic>, CompletableFuture<SendReceipt>> send) {
        String name = given.topic();
        Optional<Stamped<Topic>> known = cluster.lookup().knownTopic(name);
        if (known.isPresent() && !hasLine(name)) {
            return send.apply(given, known.get());
        }
        int bytes = OVERHEAD_BYTES + Parts.checkedBytes(given);
        if (usedBytes.get() >= capacityBytes) {
            throw new FurrowException(
                    ErrorCode.OVERLOADED,
                    "too many sends wait for a topic to be looked up: try again soon, or see `furrow cluster status`");
        }
        Message message = given.withBody(given.body().clone());
        CompletableFuture<Stamped<Topic>> lookup =
                cluster.threads().forUser(cluster.lookup().topicAsync(name));
        usedBytes.addAndGet(bytes);
        CompletableFuture<Void> passed = new CompletableFuture<>();
        CompletableFuture<Void> before = lastInLine.put(name, passed);
        Runnable pass = () -> {
            usedBytes.addAndGet(-bytes);
            lastInLine.remove(name, passed);
            cluster.threads().pool(() -> passed.complete(null));
        };
        return (before == null ? lookup : before.thenCompose(turn -> lookup))
                .whenComplete((found, thrown) -> {
                    if (thrown != null) {
                        pass.run();
                    }
                })
                .thenCompose(found -> {
                    try {
                        return send.apply(message, found);
                    } finally {
                        pass.run();
                    }
                })
                .exceptionally(thrown -> {
                    throw FurrowException.of(thrown) instanceof SendException failed ? failed : Parts.refusal(thrown);
                });
    }

    /** Waits until the sends that are in line by now have left it. */
    void awaitEarlier() {
        List.copyOf(lastInLine.values()).forEach(CompletableFuture::join);
    }
}
