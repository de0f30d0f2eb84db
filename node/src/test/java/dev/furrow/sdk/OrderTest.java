package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.furrow.client.Delivery;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Handler;
import dev.furrow.client.Listener;
import dev.furrow.client.Ordering;
import dev.furrow.client.PullConsumer;
import dev.furrow.rpc.Transport;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.ConsumeRequest;
import dev.furrow.v1.Definition;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Subscribe;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OrderTest extends OnCluster {
    @ParameterizedTest
    @EnumSource(names = {"KEY", "QUEUE"})
    void orderHoldsThroughFailuresAndLateSettlements(Ordering ordering) {
        OrderWitness witness = fillKeyed(ordering, 4, 20, 4000);
        List<CompletableFuture<Void>> settling = new CopyOnWriteArrayList<>();
        Handler handler = delivery -> {
            int number = Integer.parseInt(delivery.text());
            if (number % 197 == 0 && delivery.attempt() == 1) {
                witness.tried(delivery);
                settling.add(delivery.fail(Duration.ZERO));
            } else if (number % 31 == 0) {
                delivery.settleLater();
                settling.add(
                        CompletableFuture.runAsync(() -> witness.done(delivery)).thenCompose(done -> delivery.ack()));
            } else {
                witness.done(delivery);
            }
        };
        try (Listener one = consumer().concurrency(4).listen(handler);
                Listener two = consumer().concurrency(3).listen(handler)) {
            eventually().until(() -> one.acked() + two.acked() == 4000);
        }
        settling.forEach(CompletableFuture::join);
        witness.assertEachOnceInOrder(4000);
    }

    @Test
    void queuesAreHandledInParallelButEachByOneHandler() {
        fillKeyed(Ordering.QUEUE, 4, 40, 200);
        CountDownLatch together = new CountDownLatch(4);
        List<Integer> first = new CopyOnWriteArrayList<>();
        Listener listener = consumer().concurrency(4).listen(delivery -> {
            if (together.getCount() > 0) {
                first.add(delivery.queue());
            }
            together.countDown();
            assertThat(together.await(SOON.toSeconds(), TimeUnit.SECONDS)).isTrue();
        });
        eventually().until(() -> listener.acked() == 200);
        listener.close();
        assertThat(first).containsExactlyInAnyOrder(0, 1, 2, 3);
    }

    @Test
    void aLimitCountsOnlyWhatAHandlerGets() {
        fillKeyed(Ordering.QUEUE, 1, 1, 50);
        List<String> seen = new CopyOnWriteArrayList<>();
        try (Listener listener = consumer().concurrency(8).limit(5).listen(delivery -> {
            seen.add(delivery.text());
            if (delivery.offset() == 1 && delivery.attempt() == 1) {
                delivery.fail(Duration.ZERO).join();
            }
        })) {
            eventually().until(() -> listener.acked() == 4);
        }
        assertThat(seen).containsExactly("0", "1", "1", "2", "3");
    }

    @Test
    void whoeverPullsGivesBackTheRestOfAQueueWithAFailure() {
        fillKeyed(Ordering.QUEUE, 1, 1, 3);
        PullConsumer consumer = consumer().lease(Duration.ofHours(1)).pull();
        List<Delivery> turn = receive(consumer, 3);
        assertThat(turn).allMatch(Delivery::inTurn);
        turn.get(0).ack().join();
        turn.get(1).fail(Duration.ZERO).join();
        assertThat(receive(consumer, 2))
                .extracting(Delivery::text, Delivery::attempt)
                .containsExactly(tuple("1", 2), tuple("2", 1));
    }

    @Test
    void oneHeldKeyAloneWaitsWhileConsumersRestartOneByOne() {
        OrderWitness witness = fillKeyed(Ordering.KEY, 1, 10, 0);
        AtomicBoolean stuck = new AtomicBoolean(true);
        AtomicReference<Delivery> held = new AtomicReference<>();
        Handler handler = delivery -> {
            if (stuck.get() && delivery.key().equals("key-0")) {
                witness.tried(delivery);
                delivery.settleLater();
                held.set(delivery);
            } else {
                witness.done(delivery);
            }
        };
        List<Listener> listeners = new ArrayList<>();
        IntStream.range(0, 3)
                .forEach(i -> listeners.add(consumer().concurrency(2).listen(handler)));
        for (int round = 1; round <= 6; round++) {
            sendKeyed(10, 100 * (round - 1), 100 * round);
            listeners.remove(0).close();
            listeners.add(consumer().concurrency(2).listen(handler));
            int others = 90 * round;
            eventually().until(() -> witness.count() == others);
        }
        assertThat(held.get().text()).isEqualTo("0");

        listeners.forEach(Listener::close);
        stuck.set(false);
        try (Listener last = consumer().listen(handler)) {
            eventually().until(() -> last.acked() == 60);
        }
        witness.assertEachOnceInOrder(600);
    }

    @Test
    void onlyWhatKilledAndFrozenMembersHoldWaitsAndOnlyUntilTheirLeasesEnd() throws Exception {
        fill(2, 40);
        furrow.admin().createGroup(name);
        Set<String> seen = ConcurrentHashMap.newKeySet();
        List<ManagedChannel> members = new ArrayList<>();
        List<Listener> healthy = new ArrayList<>();
        try {
            // These outlast the test, so whatever else gets through has not waited for them.
            int heldForLong = joinAndFreeze(members, Duration.ofHours(1)) + joinAndFreeze(members, Duration.ofHours(1));
            members.get(0).shutdownNow();
            joinAndFreeze(members, Duration.ofMillis(300));
            joinAndFreeze(members, Duration.ofMillis(300));
            members.get(2).shutdownNow();
            for (int round = 1; round <= 5; round++) {
                healthy.add(consumer().listen(delivery -> seen.add(delivery.text())));
                sendKeyed(10, 40 * round, 40 * (round + 1));
                int expected = 40 * (round + 1) - heldForLong;
                eventually().until(() -> seen.size() == expected);
            }
            eventually()
                    .until(() ->
                            progress().leased() == heldForLong && progress().ready() == 0);
        } finally {
            healthy.forEach(Listener::close);
            members.forEach(ManagedChannel::shutdownNow);
        }
    }

    /** A member that takes five messages, and then neither settles nor renews. */
    private int joinAndFreeze(List<ManagedChannel> members, Duration lease) throws Exception {
        ManagedChannel channel = Transport.channel(cluster.address(cluster.leader(1)));
        members.add(channel);
        CatalogChanges catalog = AdminGrpc.newBlockingStub(channel).getCatalog(CatalogStamp.getDefaultInstance());
        Subscribe.Builder subscribe = Subscribe.newBuilder()
                .setCatalog(CatalogStamp.newBuilder().setClusterId(catalog.getClusterId()))
                .setLeaseMillis((int) lease.toMillis());
        for (Definition definition : catalog.getDefinitionsList()) {
            if (definition.getTopic().getName().equals(name)) {
                subscribe.addTopicIds(definition.getTopic().getId());
            } else if (definition.getGroup().getName().equals(name)) {
                subscribe.setGroupId(definition.getGroup().getId());
            }
        }
        var stream = BrokerGrpc.newBlockingV2Stub(channel).consume();
        stream.write(ConsumeRequest.newBuilder()
                .setSubscribe(subscribe)
                .setCreditMessages(5)
                .setCreditBytes(1 << 20)
                .build());
        int held = 0;
        while (held < 5) {
            held += stream.read().getSlicesList().stream()
                    .mapToInt(Slice::getCount)
                    .sum();
        }
        return held;
    }

    private OrderWitness fillKeyed(Ordering ordering, int queues, int keys, int count) {
        furrow.admin().createTopic(name, queues);
        furrow.admin().createGroup(name, GroupSettings.of().ordering(ordering));
        sendKeyed(keys, 0, count);
        return new OrderWitness(ordering);
    }
}
