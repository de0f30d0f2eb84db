package dev.furrow.broker;

import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.batch;
import static dev.furrow.broker.TestClient.bodies;
import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.broker.TestClient.soon;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.furrow.rpc.Statuses;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Hold;
import dev.furrow.v1.Ordering;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Verdict;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RetentionTest extends OneBrokerTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final String FILLING = "x".repeat(200_000);

    @Test
    void aMessageGoesOnlyOnceItIsOldAndEveryGroupHasAckedIt() throws IOException {
        int brief = client.createTopic("brief", MINUTE, 0);
        int audit = client.createGroup("audit");
        for (String body : List.of("a", "b", "c")) {
            client.send(brief, body);
            client.send(topic, body);
        }
        ackAll(group, brief);
        ackAll(group, topic);
        client.settle(audit, settlement(client.pull(audit, brief, 1).get(0), VERDICT_ACK));

        clock.advance(MINUTE);
        client.send(brief, "d");
        ackAll(group, brief);
        awaitStart(brief, 1);
        assertThat(ackAll(audit, brief)).containsExactly("b", "c", "d");
        awaitStart(brief, 3);

        restartWithoutState();
        assertThat(client.readAll(topic)).containsExactly("a", "b", "c");
        assertThat(client.readAll(brief)).containsExactly("d");
        assertThat(ackAll(client.createGroup("late"), brief)).containsExactly("d");
        client.admin.seek(client.seekRequest(group, brief).setOffset(0).build());
        assertThat(ackAll(group, brief)).containsExactly("d");
    }

    @Test
    void whatIsStillNeededIsCarriedOutOfTheWayOfABusyTopic() throws IOException {
        int busy = client.createTopic("busy", Duration.ZERO, 0);
        int brief = client.createTopic("brief", MINUTE, 0);
        client.pull(group, brief, 1);
        Hold far = client.sendHeld(batch(brief, 0, "in a year").toBuilder()
                .setDelayMillis(Duration.ofDays(365).toMillis()));
        Hold recalled = client.sendHeld(batch(brief, 0, "never").toBuilder()
                .setDelayMillis(Duration.ofDays(9).toMillis()));
        Hold open = client.sendHeld(batch(topic, 0, "undecided").toBuilder().setTransaction(true));
        QueueBatch.Builder once = batch(topic, 0, "once").toBuilder().setIdempotencyKey("k");
        client.send(once);
        client.resolve(recalled, false);
        long storedMillis = clock.millis();

        List<String> thin = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            thin.add("thin " + i);
            client.send(brief, thin.get(i));
            fill(busy, 8);
            awaitSegmentsAtMost(2);
        }

        restartWithoutState();
        assertThat(client.read(brief, 0).get(0).slice().getTimeMillis()).isEqualTo(storedMillis);
        assertThat(client.admin
                        .find(client.findRequest(brief)
                                .setId("0000000000000001-0")
                                .build())
                        .getFoundCount())
                .isEqualTo(3);
        assertThat(ackAll(group, brief)).isEqualTo(thin);
        assertThat(client.send(once).getRemarks(0).hasOriginal()).isTrue();
        client.resolve(recalled, false);
        client.resolve(open, true);
        assertThat(client.readAll(topic)).containsExactly("once", "undecided");
        clock.advance(Duration.ofMillis(far.getDueMillis() - clock.millis()));
        assertThat(soon().until(() -> ackAll(group, brief), got -> !got.isEmpty()))
                .containsExactly("in a year");
    }

    @Test
    void aRetentionSizeDropsTheOldestAndCountsWhatWasUnacked() throws IOException {
        int capped = client.createTopic("capped", Duration.ofDays(7), 3 * FILLING.length() + 1000);
        int prompt = client.createGroup("prompt");
        client.send(capped, FILLING, "");
        client.send(capped, FILLING);
        client.pull(group, capped, 1);
        ackAll(prompt, capped);

        for (int i = 0; i < 3; i++) {
            client.send(capped, FILLING);
        }
        awaitStart(capped, 3);

        restartWithoutState();
        assertThat(client.wholeProgress(group).getSubscriptions(0).getDropped()).isEqualTo(3);
        assertThat(client.wholeProgress(prompt).getSubscriptions(0).getDropped())
                .isZero();
        assertThat(client.receive(group, capped, 9))
                .extracting(Received::offset)
                .containsExactly(3L, 4L, 5L);
    }

    @Test
    void aDeadLetterOutlivesItsOriginAndIsRedrivenToItsGroupAlone() throws IOException {
        int brief = client.createTopic("brief", Duration.ZERO, 0);
        int other = client.createGroup("other");
        client.pull(other, brief, 1);
        client.send(brief, "fine", "poison");
        List<Received> received = client.receive(group, brief, 2);
        client.settle(group, received.get(0).as(VERDICT_ACK), received.get(1).as(VERDICT_REJECT));
        ackAll(other, brief);
        int busy = client.createTopic("busy", Duration.ZERO, 0);
        clock.advance(Duration.ofDays(30));
        fill(busy, 3);
        awaitSegmentsAtMost(1);

        assertThat(client.redrive(group)).isEqualTo(1);
        fill(busy, 3);
        awaitSegmentsAtMost(1);
        restartWithoutState();

        Received again = Received.only(client.pull(group, brief, 9).get(0));
        assertThat(List.of(again.body(), again.offset(), again.attempt())).containsExactly("poison", 1L, 1);
        assertThat(again.message().headers()).isEmpty();
        assertThat(client.pull(other, brief, 9)).isEmpty();
        assertThat(client.readAll(brief)).isEmpty();
    }

    @Test
    void segmentsFullOfRedrivenMessagesAreLeftWhereTheyAre() {
        int brief = client.createTopic("brief", Duration.ZERO, 0);
        client.pull(group, brief, 1);
        fill(brief, 3);
        client.settle(
                group,
                client.pull(group, brief, 99).stream()
                        .map(slice -> settlement(slice, VERDICT_REJECT))
                        .toArray(Settlement.Builder[]::new));
        awaitStart(brief, 15);
        assertThat(client.redrive(group)).isEqualTo(15);
        long redriven = broker.status().getCommitPosition();

        await().during(Duration.ofMillis(1600))
                .pollInterval(Duration.ofMillis(100))
                .until(() -> {
                    clock.advance(Duration.ofSeconds(5));
                    return broker.status().getCommitPosition() - redriven < 2L * FILLING.length();
                });
        assertThat(ackAll(group, brief)).hasSize(15);
    }

    @Test
    void topicsAreDeletedUnderLoadAndTheirSpaceReturns() {
        AtomicInteger current = new AtomicInteger(topic);
        CompletableFuture<Void> done = new CompletableFuture<>();
        CompletableFuture<Void> reader = CompletableFuture.runAsync(() -> {
            while (!done.isDone()) {
                try {
                    int id = current.get();
                    assertThat(client.readAll(id)).allMatch((id + FILLING)::equals);
                    assertThat(ackAll(group, id)).allMatch((id + FILLING)::equals);
                } catch (StatusRuntimeException e) {
                    assertThat(Statuses.fromStatus(e).code()).isEqualTo(ErrorCode.UNKNOWN_TOPIC);
                }
            }
        });
        for (int round = 0; round < 12; round++) {
            int id = client.createTopic("passing", 1);
            current.set(id);
            client.sendHeld(batch(id, 0, id + FILLING).toBuilder().setDelayMillis(1000));
            for (int i = 0; i < 15; i++) {
                client.send(id, id + FILLING);
            }
            client.admin.deleteTopic(
                    DeleteRequest.newBuilder().setName("passing").build());
            assertFails(ErrorCode.UNKNOWN_TOPIC, () -> client.readAll(id));
        }
        awaitSegmentsAtMost(1);
        done.complete(null);
        reader.join();
        assertThat(broker.status().getFault()).isEmpty();
    }

    @Test
    void noUnackedMessageIsLostThroughRandomAcksCarriesAndRestarts() throws IOException {
        Random random = new Random(Long.getLong("retention.seed", 1));
        int brief = client.createTopic("brief", Duration.ZERO, 0);
        int busy = client.createTopic("busy", Duration.ZERO, 0);
        int slow = client.createGroup("slow", Ordering.ORDERING_NONE, 1000).getId();
        client.pull(slow, brief, 1);
        Map<Long, String> unacked = new TreeMap<>();
        for (int round = 0; round < Integer.getInteger("retention.rounds", 5); round++) {
            for (int i = 0; i < 30; i++) {
                String body = round + "/" + i;
                long offset = client.send(brief, body + "a", body + "b");
                unacked.put(offset, body + "a");
                unacked.put(offset + 1, body + "b");
                // Some segments are mostly needed, and stay.
                client.send(
                        round % 3 == 1 && i < 5 ? topic : busy, FILLING.substring(random.nextInt(FILLING.length())));
            }
            clock.advance(MINUTE);
            List<Received> received = client.receive(slow, brief, 10_000);
            assertThat(received.stream().collect(Collectors.toMap(Received::offset, Received::body)))
                    .isEqualTo(unacked);
            int prefix = random.nextInt(received.size());
            List<Received> acked = received.stream()
                    .filter(it -> it.offset() < received.get(prefix).offset() || random.nextInt(4) == 0)
                    .toList();
            acked.forEach(it -> unacked.remove(it.offset()));
            client.settle(
                    slow,
                    received.stream()
                            .map(it -> it.as(acked.contains(it) ? VERDICT_ACK : Verdict.VERDICT_RELEASE))
                            .toArray(Settlement.Builder[]::new));
            awaitSegmentsAtMost(1 + 2 * ((round + 2) / 3));
            if (random.nextBoolean()) {
                restart();
            } else {
                restartWithoutState();
            }
        }
        assertThat(ackAll(slow, brief)).containsExactlyElementsOf(unacked.values());
    }

    private List<String> ackAll(int groupId, int topicId) {
        List<Slice> slices = client.pull(groupId, topicId, 10_000);
        client.settle(
                groupId,
                slices.stream().map(slice -> settlement(slice, VERDICT_ACK)).toArray(Settlement.Builder[]::new));
        return bodies(slices);
    }

    private void fill(int topicId, int segments) {
        for (int i = 0; i < 5 * segments; i++) {
            client.send(topicId, FILLING);
        }
    }

    private void awaitStart(int topicId, long start) {
        soon().untilAsserted(
                        () -> assertThat(client.offsets(topicId).getStart()).isEqualTo(start));
    }

    /** Time passes meanwhile, since what is still shrinking is not carried. */
    private void awaitSegmentsAtMost(int count) {
        await().pollInterval(Duration.ofMillis(100)).untilAsserted(() -> {
            clock.advance(Duration.ofSeconds(5));
            assertThat(folder.resolve("log").toFile().list((parent, name) -> name.endsWith(".log")))
                    .hasSizeLessThanOrEqualTo(count);
        });
    }
}
