package dev.furrow.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.rpc.Statuses;
import dev.furrow.v1.ProduceRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;

/** Sends numbered messages to whichever broker of a shard leads, and repeats each request until it is confirmed. */
final class ShardLoad implements AutoCloseable {
    private static final long SESSION = 99;

    final int topic;

    private final TestShard shard;
    private final List<String> confirmed = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> sender;
    private volatile boolean sending = true;

    ShardLoad(TestShard shard) {
        this.shard = shard;
        topic = shard.client(shard.leader()).createTopic("load", 1);
        ProduceRequest first = shard.client(shard.leader()).request(SESSION, 1);
        sender = CompletableFuture.runAsync(() -> send(first), task -> new Thread(task).start());
        awaitMore(5);
    }

    private void send(ProduceRequest template) {
        while (sending) {
            String body = "message " + confirmed.size() + ".";
            ProduceRequest request = template.toBuilder()
                    .setNumber(confirmed.size() + 1)
                    .addBatches(TestClient.batch(topic, 0, body))
                    .build();
            // The pace leaves the cores to the brokers.
            TestShard.patiently().pollDelay(Duration.ofMillis(2)).until(() -> !sending || isConfirmed(request));
            if (sending) {
                confirmed.add(body);
            }
        }
    }

    private boolean isConfirmed(ProduceRequest request) {
        try {
            TestClient client = shard.leadersClient();
            return client != null && client.produce(request).getOffsets(0) >= 0;
        } catch (CompletionException e) {
            assertThat(Statuses.fromStatus(e).isPassing()).as("%s passes", e).isTrue();
            return false;
        }
    }

    void awaitMore(int sends) {
        int wanted = confirmed.size() + sends;
        TestShard.patiently().until(() -> confirmed.size() >= wanted || sender.isDone());
        assertThat(sender).isNotDone();
    }

    /** Stops, and checks that the leader has each confirmed message once and in order, and at most one more. */
    void assertNothingLost() {
        close();
        List<String> stored = shard.client(shard.leader()).readAll(topic);
        assertThat(stored).hasSizeBetween(confirmed.size(), confirmed.size() + 1);
        assertThat(stored.subList(0, confirmed.size())).isEqualTo(confirmed);
    }

    @Override
    public void close() {
        sending = false;
        sender.join();
    }
}
