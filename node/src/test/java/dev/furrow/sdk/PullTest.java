package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.furrow.api.Limits;
import dev.furrow.client.Delivery;
import dev.furrow.client.From;
import dev.furrow.client.Furrow;
import dev.furrow.client.FurrowException;
import dev.furrow.client.PullConsumer;
import dev.furrow.v1.ErrorCode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PullTest extends OnCluster {
    private static final Duration LONG = Duration.ofHours(1);

    @Test
    void leasesNoMoreThanItIsAskedFor() {
        fill(1, 100);
        try (PullConsumer consumer = consumer().pull()) {
            List<Delivery> deliveries = consumer.receive(10, SOON);
            assertThat(texts(deliveries)).isEqualTo(numbers(10));
            assertThat(progress().leased()).isEqualTo(10);

            furrow.ack(deliveries).join();
            assertThat(progress().queues().get(0).floor()).isEqualTo(10);
        }
    }

    @Test
    void aLeaseThatRunsOutIsLostButItsAckStillCounts() {
        fill(1, 1);
        try (PullConsumer consumer = consumer().pull()) {
            Delivery first = consumer.receive(1, SOON, Limits.LEASE_MIN).get(0);
            Delivery second = consumer.receive(1, SOON, LONG).get(0);
            assertThat(second).returns(first.id(), Delivery::id).returns(2, Delivery::attempt);

            assertThat(failure(first.extend(LONG)).code()).isEqualTo(ErrorCode.LEASE_LOST);
            second.extend(LONG).join();
            first.ack().join();
        }
        awaitAllAcked();
    }

    @Test
    void aReceiptWorksOnAnotherConnection() {
        fill(2, 6);
        List<String> receipts = new ArrayList<>();
        try (Furrow other = Furrow.connect(cluster.servers())) {
            PullConsumer consumer = other.consumer(name).topic(name).pull();
            while (receipts.size() < 6) {
                consumer.receive(6, SOON, LONG).forEach(delivery -> receipts.add(delivery.receipt()));
            }
        }
        assertThat(failure(furrow.receipts(List.of(receipts.get(0), "nonsense")).ack()))
                .hasMessageContaining("bad receipt");
        assertThat(progress().leased()).isEqualTo(6);

        furrow.receipts(receipts).ack().join();
        furrow.receipts(receipts).ack().join();
        awaitAllAcked();
    }

    @Test
    void whatIsLeftOfALeaseIsCountedFromThePullAndNotFromItsAnswer() {
        fill(1, 1);
        PullConsumer consumer = consumer().lease(LONG).pull();
        long asked = System.nanoTime();
        Delivery delivery = receive(consumer, 1).get(0);
        long answered = System.nanoTime();

        Duration atMost = LONG.minusNanos(System.nanoTime() - answered);
        Duration left = delivery.leaseLeft();

        assertThat(left).isBetween(LONG.minusNanos(System.nanoTime() - asked), atMost);
    }

    @Test
    void settlementsThatShareACallEachHearTheirOwnOutcome() {
        fill(2, 200);
        List<Delivery> held = receive(consumer().lease(LONG).pull(), 200);
        furrow.admin().seek(name, name, 1, From.earliest());

        List<CompletableFuture<Void>> acks = held.stream()
                .map(delivery -> furrow.receipts(List.of(delivery.receipt())).ackChecked())
                .toList();

        for (int i = 0; i < held.size(); i++) {
            if (held.get(i).queue() == 0) {
                acks.get(i).join();
            } else {
                assertThat(failure(acks.get(i)).code()).isEqualTo(ErrorCode.LEASE_LOST);
                assertThat(failure(held.get(i).ackChecked()).code()).isEqualTo(ErrorCode.LEASE_LOST);
            }
        }
        assertThat(progress().ready()).isEqualTo(100);
    }

    @Test
    void aWaitingReceiveEndsWithAMessageOrWithClose() {
        fill(1, 0);
        CompletableFuture<List<Delivery>> waiting;
        try (PullConsumer consumer = consumer().pull()) {
            assertThat(consumer.receive(1, Duration.ZERO)).isEmpty();
            assertThat(consumer.receive(1, Duration.ofMillis(50))).isEmpty();
            waiting = consumer.receiveAsync(5, LONG, LONG);
            eventually().until(() -> progress().consumers() == 1);
            send("late");
            assertThat(texts(waiting.join())).containsExactly("late");
            waiting = consumer.receiveAsync(5, LONG, LONG);
        }
        assertThat(waiting.join()).isEmpty();
    }

    @Test
    void aCancelledReceiveKeepsNothing() {
        fill(1, 0);
        try (PullConsumer consumer = consumer().pull();
                PullConsumer other = consumer().pull()) {
            assertThat(consumer.receive(1, Duration.ZERO)).isEmpty();
            CompletableFuture<List<Delivery>> waiting = consumer.receiveAsync(5, LONG, LONG);
            eventually().until(() -> progress().consumers() == 1);
            waiting.cancel(false);
            send("for the other");

            assertThat(other.receive(1, SOON)).singleElement().returns(1, Delivery::attempt);
        }
    }

    @Test
    void aNewGroupCanStartAtATime() {
        furrow.admin().createTopic(name);
        Instant before = send("before").time();
        eventually().until(() -> Instant.now().isAfter(before.plusMillis(5)));
        Instant start = send("after").time();
        try (PullConsumer consumer = consumer().from(From.time(start)).pull()) {
            assertThat(texts(consumer.receive(10, SOON))).containsExactly("after");
        }
    }

    @Test
    void badArgumentsAreRefused() {
        fill(1, 0);
        try (PullConsumer consumer = consumer().pull()) {
            assertThatThrownBy(() -> consumer.receive(0, SOON)).isInstanceOf(FurrowException.class);
            assertThatThrownBy(() -> consumer.receive(1, SOON.negated())).isInstanceOf(FurrowException.class);
            assertThatThrownBy(() -> consumer.receive(1, SOON, Duration.ZERO))
                    .hasMessage("a lease must be from 100ms to 12h");
        }
        assertThatThrownBy(() -> consumer().from(From.offset(1))).hasMessageContaining("offset");
        assertThatThrownBy(() -> furrow.consumer(name).pull()).hasMessageContaining("needs a topic");
    }
}
