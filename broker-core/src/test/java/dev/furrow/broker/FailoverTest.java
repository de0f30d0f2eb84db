package dev.furrow.broker;

import static dev.furrow.broker.TestClient.LEASE;
import static dev.furrow.broker.TestClient.batch;
import static dev.furrow.broker.TestClient.bodies;
import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.broker.TestClient.soon;
import static dev.furrow.broker.TestMessage.batchOf;
import static dev.furrow.broker.TestMessage.message;
import static dev.furrow.v1.Ordering.ORDERING_KEY;
import static dev.furrow.v1.Ordering.ORDERING_NONE;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.collect.Iterables;
import dev.furrow.store.FlushMode;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.CheckBackResponse;
import dev.furrow.v1.Group;
import dev.furrow.v1.Hold;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.PullRequest;
import dev.furrow.v1.PullResponse;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.ResolveRequest;
import dev.furrow.v1.ResolveResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.WriteRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Several stories share one change of leader, since a shard is slow to start. Each is told up to the change, and
 * returns its ending.
 */
@Isolated("it takes all the CPU that it gets")
class FailoverTest {
    private static final int BACKLOG = 120_000;
    private static final Duration LOGGED = Duration.ofMillis(50);

    private final List<TestClock> clocks = List.of(new TestClock(), new TestClock(), new TestClock());
    private final Random random = new Random(1);

    /** The leader's. */
    private TestClient client;

    private TestClock clock;

    @Test
    void aLeaderWhoseClockIsAnHourBehindTakesOverEverything(@TempDir Path folder) throws IOException {
        try (TestShard shard = new TestShard(folder, clocks, FlushMode.SYNC).startAll()) {
            int first = shard.leader();
            follow(shard, first);
            clock.step(Duration.ofHours(1));
            int backlog = client.createTopic("backlog", 1);
            for (int i = 0; i < BACKLOG / 1000; i += 20) {
                client.send(Collections.nCopies(
                                20,
                                batch(backlog, 0, Collections.nCopies(1000, "").toArray(String[]::new)).toBuilder())
                        .toArray(QueueBatch.Builder[]::new));
            }
            Runnable leases = leasesThatExpireTogether(backlog);
            Runnable ordered = anOrderedPullAndAWriteWhoseAnswersWereLost();
            Runnable timers = timers();
            Runnable letters = lastLeasesThatExpireTogether(backlog);
            Runnable transactions = decisionsThatRace();

            shard.stop(first);
            follow(shard, shard.leader());

            List.of(ordered, transactions, leases, letters, timers).forEach(Runnable::run);
        }
    }

    private Runnable leasesThatExpireTogether(int topic) {
        int group = client.createGroup("many");
        Set<Long> unacked = new HashSet<>();
        for (int taken = 0; taken < BACKLOG; ) {
            List<Settlement.Builder> acks = new ArrayList<>();
            for (Received received : client.receive(group, topic, 1 + random.nextInt(10_000))) {
                taken++;
                if (random.nextInt(8) == 0) {
                    acks.add(received.as(VERDICT_ACK));
                } else {
                    unacked.add(received.offset());
                }
            }
            client.settle(group, acks.toArray(Settlement.Builder[]::new));
        }
        assertThat(unacked.size()).isGreaterThan(100_000);
        pass(group, LEASE);
        List<Received> again = client.receive(group, topic, 500);
        pass(group, LOGGED);

        return () -> {
            assertThat(client.progress(group).getLeased()).isEqualTo(again.size());
            assertThat(client.progress(group).getReady()).isEqualTo(unacked.size() - again.size());
            pass(group, LEASE);
            long lastAgain = Iterables.getLast(again).offset();
            while (!unacked.isEmpty()) {
                assertThat(client.receive(group, topic, 10_000))
                        .isNotEmpty()
                        .allMatch(it ->
                                unacked.remove(it.offset()) && it.attempt() == (it.offset() <= lastAgain ? 3 : 2));
            }
            assertThat(client.pull(group, topic, 1)).isEmpty();
        };
    }

    /** The leader stops while it moves them. */
    private Runnable lastLeasesThatExpireTogether(int topic) {
        Group once = client.createGroup("once", ORDERING_NONE, 1);
        int group = once.getId();
        client.pull(client.subscribe(group, topic).setLeaseMillis(100), BACKLOG);
        pass(group, LOGGED);
        pass(group, LOGGED);

        return () -> {
            pass(group, LEASE);
            soon().atMost(Duration.ofSeconds(60))
                    .until(() -> client.progress(group).getFloor() == BACKLOG);
            client.notice(group);
            assertThat(client.read(once.getDeadLetterTopicId(), 0).stream()
                            .mapToLong(
                                    it -> Long.parseLong(it.message().headers().get("furrow.origin.offset")))
                            .sorted()
                            .toArray())
                    .isEqualTo(LongStream.range(0, BACKLOG).toArray());
        };
    }

    private Runnable anOrderedPullAndAWriteWhoseAnswersWereLost() {
        int topic = client.createTopic("keyed", 1);
        int out = client.createTopic("out", 1);
        int group = client.createGroup("ordered", ORDERING_KEY, 16).getId();
        client.send(batchOf(
                topic,
                0,
                List.of(
                        message("a1").withKey("a"),
                        message("b1").withKey("b"),
                        message("b2").withKey("b"))));
        WriteRequest write = client.writeRequest(
                group,
                List.of(client.receive(group, topic, 1).get(0).as(VERDICT_ACK)),
                message("from a1").to(out).setIdempotencyKey("k"));
        ProduceResponse written = client.broker.write(write);
        PullRequest.Builder pull = PullRequest.newBuilder()
                .setSubscribe(client.subscribe(group, topic))
                .setMaxMessages(9)
                .setPullId(77);
        PullResponse pulled = client.broker.pull(pull.build());

        return () -> {
            assertThat(client.pull(group, topic, 9)).isEmpty();
            assertThat(client.broker.pull(pull.setRepeat(true).build())).isEqualTo(pulled);
            assertThat(client.broker.write(write)).isEqualTo(written);
            client.send(message("from a1, again").to(out).setIdempotencyKey("k"));
            client.broker.write(client.writeRequest(
                    group,
                    List.of(settlement(pulled.getSlices(0), VERDICT_ACK)),
                    message("from b1").to(out)));
            assertThat(client.readAll(out)).containsExactly("from a1", "from b1");
            assertThat(bodies(client.pull(group, topic, 9))).containsExactly("b2");
        };
    }

    private Runnable timers() {
        int topic = client.createTopic("timers", 1);
        int group = client.createGroup("timed");
        client.sendHeld(message("before").to(topic).setDelayMillis(1));
        client.sendHeld(message("pending").to(topic).setDelayMillis(600_000));
        client.resolve(client.sendHeld(message("recalled").to(topic).setDelayMillis(500_000)), false);
        pass(group, Duration.ofMillis(1));
        client.awaitBodies(topic, "before");

        return () -> {
            client.sendHeld(message("after").to(topic).setDelayMillis(1000));
            pass(group, Duration.ofSeconds(1));
            client.awaitBodies(topic, "before", "after");
            pass(group, Duration.ofHours(2));
            client.awaitBodies(topic, "before", "after", "pending");
            assertThat(client.read(topic, 0))
                    .extracting(it -> it.slice().getTimeMillis())
                    .isSorted();
        };
    }

    /** Some are answered by the old leader, some are cut off by its end, and some are raced only on the new one. */
    private Runnable decisionsThatRace() {
        int topic = client.createTopic("transactions", 1);
        int group = client.createGroup("deciding");
        List<Race> races = IntStream.range(0, 30)
                .mapToObj(i -> new Race(
                        "m" + i, client.sendHeld(message("m" + i).to(topic).setTransaction(true))))
                .toList();
        races.subList(0, 10).forEach(Race::start);
        races.subList(0, 10).forEach(Race::confirmed);
        races.subList(10, 20).forEach(Race::start);

        return () -> {
            TestClient.Responses<CheckBackResponse> producer = client.checkBack(topic);
            pass(group, Duration.ofSeconds(10));
            Set<Hold> unasked = new HashSet<>(client.undecided());
            assertThat(unasked).contains(races.get(29).hold).doesNotContain(races.get(0).hold);
            while (!unasked.isEmpty()) {
                assertThat(producer.next().getTransactionsList()).allMatch(it -> unasked.remove(it.getHold()));
            }
            races.forEach(Race::start);
            assertThat(races).allSatisfy(race -> assertThat(race.confirmed()).hasSize(1));

            assertThat(client.readAll(topic))
                    .containsExactlyInAnyOrderElementsOf(races.stream()
                            .filter(race -> race.confirmed().contains(true))
                            .map(race -> race.body)
                            .toList());
            pass(group, Duration.ofMinutes(5));
            assertThat(producer.received).isEmpty();
        };
    }

    private void follow(TestShard shard, int leader) {
        client = shard.client(leader);
        clock = clocks.get(leader);
    }

    private void pass(int group, Duration time) {
        client.notice(group);
        clock.advance(time);
        client.notice(group);
    }

    /** Commits and rollbacks of one transaction, sent without waiting for each other. */
    private final class Race {
        final String body;
        final Hold hold;
        private final List<Map.Entry<Boolean, Future<ResolveResponse>>> calls = new ArrayList<>();

        Race(String body, Hold hold) {
            this.body = body;
            this.hold = hold;
        }

        void start() {
            ResolveRequest.Builder request =
                    ResolveRequest.newBuilder().setCatalog(client.stamp()).setHold(hold);
            boolean commit = random.nextBoolean();
            for (int i = 0; i < 4; i++, commit = !commit) {
                calls.add(Map.entry(
                        commit,
                        BrokerGrpc.newFutureStub(client.channel)
                                .resolve(request.setCommit(commit).build())));
            }
        }

        /** The decisions that were confirmed, once every call has ended. */
        Set<Boolean> confirmed() {
            return calls.stream()
                    .filter(call -> catchThrowable(call.getValue()::get) == null)
                    .map(Map.Entry::getKey)
                    .collect(Collectors.toSet());
        }
    }
}
