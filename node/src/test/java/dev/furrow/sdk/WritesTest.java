package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.client.AtomicWrite;
import dev.furrow.client.Committed;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.OpenTransaction;
import dev.furrow.client.Producer;
import dev.furrow.client.PullConsumer;
import dev.furrow.client.SendException;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.TopicSettings;
import dev.furrow.client.Transaction;
import dev.furrow.node.TestCluster;
import dev.furrow.v1.ErrorCode;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Delays, transactions, idempotency keys and atomic writes, over two shards. */
class WritesTest extends OnCluster {
    @Override
    TestCluster.Builder shape(TestCluster.Builder oneBroker) {
        return oneBroker.shards(2);
    }

    @Test
    void aDelayedMessageIsNeverEarlyAndCanBeRecalledUntilThen() {
        fill(2, 0);
        SendReceipt far =
                send(Message.to(name).queue(1).delay(Duration.ofDays(366)).body("far"));
        Instant at = Instant.now().plusMillis(400);
        SendReceipt near = send(Message.to(name).deliverAt(at).body("near"));
        assertThat(far).returns(true, SendReceipt::isHeld).returns(-1L, SendReceipt::offset);
        assertThat(far.due()).isAfter(at.plus(Duration.ofDays(365)));
        assertThat(failure(furrow.commit(far.handle()))).hasMessageContaining("only be recalled");
        assertThat(failure(furrow.recall(far.handle().substring(1)))).hasMessageContaining("bad handle");
        furrow.recall(far.handle()).join();
        furrow.recall(far.handle()).join();

        Delivery delivery = receive(consumer().pull(), 1).get(0);
        assertThat(Instant.now()).isAfterOrEqualTo(at);
        assertThat(delivery.id()).isEqualTo(near.id());
        assertThat(failure(furrow.producer()
                        .send(Message.to(name).delay(Duration.ofDays(367)).body(""))))
                .hasMessageContaining("366d");
        assertThat(failure(furrow.producer()
                        .send(Message.to(name).deliverAt(Instant.MAX).body(""))))
                .hasMessageContaining("366d");
    }

    @Test
    void transactionsAreListedUntilTheirFirstDecisionWhichIsFinal() {
        fill(2, 0);
        List<Transaction> open = IntStream.range(0, 3000)
                .mapToObj(i ->
                        furrow.producer().prepare(Message.to(name).queue(i % 2).body("" + i)))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
        assertThat(readAll()).isEmpty();
        assertThat(furrow.admin().transactions(name).toList())
                .isSortedAccordingTo(Comparator.comparing(OpenTransaction::time))
                .extracting(OpenTransaction::handle)
                .hasSize(3000)
                .contains(open.get(0).handle(), open.get(2999).handle());

        try (Furrow operator = Furrow.connect(cluster.servers())) {
            Committed committed = operator.commit(open.get(1).handle()).join();
            assertThat(open.get(1).commit().join()).isEqualTo(committed).returns(1, Committed::queue);
            operator.rollback(open.get(0).handle()).join();
        }
        assertThat(failure(open.get(0).commit()).code()).isEqualTo(ErrorCode.ALREADY_DECIDED);
        assertThat(failure(open.get(1).rollback()).code()).isEqualTo(ErrorCode.ALREADY_DECIDED);
        assertThat(texts(readAll())).containsExactly("1");
        assertThat(furrow.admin()
                        .transactions()
                        .filter(each -> each.topic().equals(name))
                        .count())
                .isEqualTo(2998);
    }

    @Test
    void aRepeatedIdempotencyKeyGivesTheOriginal() {
        assertThat(furrow.admin()
                        .createTopic(name, TopicSettings.of().queues(4).idempotencyWindow(Duration.ofDays(2)))
                        .idempotencyWindow())
                .isEqualTo(Duration.ofDays(2));
        try (Producer other = furrow.newProducer().build()) {
            for (String key : numbers(8)) {
                SendReceipt first = send(Message.to(name).idempotencyKey(key).body(key));
                SendReceipt again = other.send(
                                Message.to(name).idempotencyKey(key).body("again"))
                        .join();
                assertThat(List.of(first, again))
                        .extracting(SendReceipt::isDuplicate)
                        .containsExactly(false, true);
                assertThat(again).hasToString(first.toString()).returns(first.time(), SendReceipt::time);
            }
        }
        Message held = Message.to(name)
                .idempotencyKey("held")
                .delay(Duration.ofHours(1))
                .body("");
        assertThat(send(held).handle()).isNotNull().isEqualTo(send(held).handle());
        assertThat(texts(readAll())).containsExactlyInAnyOrderElementsOf(numbers(8));
        assertThat(failure(furrow.producer()
                        .send(Message.to(name).idempotencyKey("k".repeat(256)).body(""))))
                .hasMessageContaining("255 bytes");
    }

    @Test
    void loneBatchesKeepTheirPlaceInTheQueue() {
        fill(1, 0);
        IntStream.range(0, 3000)
                .mapToObj(i -> furrow.producer()
                        .send(Message.to(name)
                                .idempotencyKey(i % 3 == 1 ? "" + i : null)
                                .body("" + i)))
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(texts(readAll())).isEqualTo(numbers(3000));
    }

    @Test
    void eachInputGivesOneOutputOnItsShardThoughHandlersDoNotWait() {
        fill(2, 600);
        String out = furrow.admin().createTopic(name + "-out", 4).name();
        List<CompletableFuture<?>> writes = new CopyOnWriteArrayList<>();
        try (Listener listener = consumer()
                .concurrency(2)
                .listen(delivery -> writes.add(furrow.atomic()
                        .send(Message.to(out).body(delivery.text()))
                        .ack(delivery)
                        .commit()))) {
            eventually().until(() -> listener.acked() == 600);
        }
        writes.forEach(CompletableFuture::join);
        awaitAllAcked();
        assertThat(texts(readAll(out))).containsExactlyInAnyOrderElementsOf(numbers(600));
    }

    @Test
    void aLostLeaseRefusesTheWholeWrite() {
        fill(1, 1);
        PullConsumer consumer = consumer().pull();
        Delivery stale = receive(consumer, 1).get(0);
        stale.release().join();
        Delivery fresh = receive(consumer, 1).get(0);

        assertThat((SendException) failure(furrow.atomic()
                        .send(Message.to(name).body("no"))
                        .ack(stale)
                        .commit()))
                .returns(ErrorCode.LEASE_LOST, SendException::code)
                .returns(SendException.Outcome.REFUSED, SendException::outcome);
        assertThat(furrow.atomic()
                        .send(Message.to(name).body("a"))
                        .send(Message.to(name).delay(Duration.ofHours(1)).body("held"))
                        .send(Message.to(name).body("b"))
                        .ackReceipt(fresh.receipt())
                        .commit()
                        .join())
                .extracting(SendReceipt::offset)
                .containsExactly(1L, -1L, 2L);
        assertThat(texts(readAll())).containsExactly("0", "a", "b");
    }

    @Test
    void aWriteThatFailsOrIsNeverCommittedFailsTheAttemptThoughTheHandlerReturns() {
        fill(2, 1);
        furrow.admin().createGroup(name, GroupSettings.of().maxAttempts(2).backoff(Duration.ZERO));
        Listener listener = consumer().listen(delivery -> {
            AtomicWrite write = furrow.atomic()
                    .send(Message.to(name).queue(1).body("across"))
                    .ack(delivery);
            if (delivery.attempt() == 2) {
                write.commit().exceptionally(ignored -> List.of()).join();
            }
        });
        eventually().until(() -> furrow.admin().group(name).dead() == 1);
        listener.close();

        assertThat(listener.acked()).isZero();
        assertThat(readAll(name + ".dlq").get(0).headers().get("furrow.error")).contains("cannot span shards");
        assertThat(texts(readAll())).containsExactly("0");
    }
}
