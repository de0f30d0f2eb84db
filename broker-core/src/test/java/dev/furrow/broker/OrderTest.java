package dev.furrow.broker;

import static dev.furrow.broker.TestClient.LEASE;
import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.bodies;
import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.broker.TestMessage.batchOf;
import static dev.furrow.broker.TestMessage.message;
import static dev.furrow.v1.ErrorCode.INVALID_REQUEST;
import static dev.furrow.v1.Ordering.ORDERING_KEY;
import static dev.furrow.v1.Ordering.ORDERING_QUEUE;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_EXTEND;
import static dev.furrow.v1.Verdict.VERDICT_FAIL;
import static dev.furrow.v1.Verdict.VERDICT_RELEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.Group;
import dev.furrow.v1.Ordering;
import dev.furrow.v1.PullRequest;
import dev.furrow.v1.PullResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.UpdateGroupRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OrderTest extends OneBrokerTest {
    @Test
    void aStuckKeyBlocksOnlyItself() throws IOException {
        group = client.createGroup("keyed", ORDERING_KEY, 2).getId();
        sendKeyed("a1", "a2", "b1", "b2", "a3");
        client.send(topic, "free", "free");
        List<Received> first = client.receive(group, topic, 9);
        assertThat(first).extracting(Received::body).containsExactly("a1", "b1", "free", "free");

        client.settle(group, first.get(1).as(VERDICT_ACK), first.get(0).as(VERDICT_FAIL));
        assertThat(bodies(client.pull(group, topic, 9))).containsExactly("b2");
        restartWithoutState();
        assertThat(client.pull(group, topic, 9))
                .as("an ordered lease is logged before it is sent")
                .isEmpty();

        pass(Duration.ofSeconds(1));
        List<Received> retry = client.receive(group, topic, 9);
        assertThat(retry).extracting(Received::body, Received::attempt).containsExactly(tuple("a1", 2));
        client.settle(group, retry.get(0).as(VERDICT_FAIL));
        assertThat(bodies(client.pull(group, topic, 9)))
                .as("a dead letter frees its key")
                .containsExactly("a2");
    }

    @Test
    void otherKeysFlowFromBehindALongRunOfAStuckOne() {
        group = client.createGroup("keyed", ORDERING_KEY, 16).getId();
        for (int i = 0; i < 5; i++) {
            sendKeyed(Collections.nCopies(10_000, "a").toArray(String[]::new));
        }
        assertThat(bodies(client.pull(group, topic, 9))).containsExactly("a");

        sendKeyed("b1");

        assertThat(bodies(client.pull(group, topic, 9))).containsExactly("b1");
        assertThat(client.progress(group).getReady()).isEqualTo(49_999);
    }

    @Test
    void aQueueHasOneHolderWhoseStreamNeedNotWaitForAcks() {
        group = client.createGroup("strict", ORDERING_QUEUE, 16).getId();
        TestClient.Responses<ConsumeResponse> holder = new TestClient.Responses<>();
        client.consume(client.subscribe(group, topic), 2, holder);
        client.send(topic, "a");
        Slice a = holder.next().getSlices(0);
        client.send(topic, "b", "c");
        Slice b = holder.next().getSlices(0);
        assertThat(bodies(List.of(a, b))).containsExactly("a", "b");
        assertThat(List.of(a, b)).allMatch(Slice::getInTurn);

        client.settle(group, settlement(a, VERDICT_ACK));
        assertThat(client.pull(group, topic, 9)).isEmpty();
        client.settle(group, settlement(b, VERDICT_ACK));
        assertThat(bodies(client.pull(group, topic, 9))).containsExactly("c");
    }

    @Test
    void aQueueWaitsForItsRetryAndAnExpiryCostsOnlyItsOldestAnAttempt() {
        group = client.createGroup("strict", ORDERING_QUEUE, 16).getId();
        client.send(topic, "a", "b", "c");
        List<Received> first = client.receive(group, topic, 2);
        client.settle(group, first.get(0).as(VERDICT_FAIL), first.get(1).as(VERDICT_RELEASE));
        assertThat(client.pull(group, topic, 9)).isEmpty();

        pass(Duration.ofSeconds(1));
        assertThat(client.receive(group, topic, 9))
                .extracting(Received::attempt)
                .containsExactly(2, 1, 1);
        pass(LEASE);
        assertThat(client.receive(group, topic, 9))
                .extracting(Received::body, Received::attempt)
                .containsExactly(tuple("a", 3), tuple("b", 1), tuple("c", 1));
    }

    @Test
    void whatAHolderGotLaterIsNotBlamedForItsExpiry() {
        Group strict = client.createGroup("strict", ORDERING_QUEUE, 1);
        group = strict.getId();
        TestClient.Responses<ConsumeResponse> holder = new TestClient.Responses<>();
        client.consume(client.subscribe(group, topic), 3, holder);
        for (String body : List.of("poison", "b", "c")) {
            client.send(topic, body);
            holder.next();
            pass(Duration.ofSeconds(1));
        }

        pass(LEASE.minusSeconds(3));
        client.awaitBodies(strict.getDeadLetterTopicId(), "poison");
        pass(Duration.ofSeconds(1));
        pass(Duration.ofSeconds(1));

        assertThat(client.receive(group, topic, 9))
                .extracting(Received::body, Received::attempt)
                .containsExactly(tuple("b", 1), tuple("c", 1));
    }

    @ParameterizedTest
    @EnumSource(names = {"ORDERING_KEY", "ORDERING_QUEUE"})
    void aPullWhoseAnswerWasLostGetsTheSameAgain(Ordering ordering) throws IOException {
        group = client.createGroup("ordered", ordering, 16).getId();
        sendKeyed("a1", "b1", "a2");
        PullRequest.Builder pull = PullRequest.newBuilder()
                .setSubscribe(client.subscribe(group, topic))
                .setMaxMessages(2)
                .setPullId(77);
        PullResponse lost = client.broker.pull(pull.build());
        assertThat(bodies(lost.getSlicesList())).containsExactly("a1", "b1");

        assertThat(client.broker.pull(pull.setRepeat(true).build())).isEqualTo(lost);
        restart();
        assertThat(client.broker.pull(pull.build())).isEqualTo(lost);
        assertThat(client.broker.pull(pull.setPullId(78).build()).getSlicesList())
                .as("another pull's repeat")
                .isEmpty();

        Settlement.Builder extend =
                settlement(lost.getSlices(0), VERDICT_EXTEND).setMillis(3_600_000);
        assertThat(client.settle(group, extend.setLease(extend.getLease() + 1)).getLostList())
                .containsExactly(0);
        pass(LEASE);
        assertThat(client.receive(group, topic, 1))
                .extracting(Received::body, Received::attempt)
                .containsExactly(tuple("a1", 2));
    }

    @Test
    void aNewOrderingRespectsTheLeasesThatAreRunning() {
        sendKeyed("a1", "a2", "b1");
        Received held = client.receive(group, topic, 1).get(0);
        UpdateGroupRequest.Builder update = UpdateGroupRequest.newBuilder().setName("billing");

        client.admin.updateGroup(update.setOrdering(ORDERING_KEY).build());

        assertThat(bodies(client.pull(group, topic, 9))).containsExactly("b1");
        client.settle(group, held.as(VERDICT_ACK));
        assertThat(bodies(client.pull(group, topic, 9))).containsExactly("a2");
        assertFails(
                INVALID_REQUEST,
                () -> client.admin.updateGroup(update.setOrderingValue(9).build()));
    }

    /** One batch, in which a body's first letter is its key. */
    private void sendKeyed(String... bodies) {
        client.send(batchOf(
                topic,
                0,
                Stream.of(bodies)
                        .map(body -> message(body).withKey(body.substring(0, 1)))
                        .toList()));
    }
}
