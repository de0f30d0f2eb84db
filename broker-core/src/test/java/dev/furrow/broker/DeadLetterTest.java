package dev.furrow.broker;

import static dev.furrow.broker.TestClient.LEASE;
import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.assertRefused;
import static dev.furrow.broker.TestClient.bodies;
import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.broker.TestMessage.message;
import static dev.furrow.v1.ErrorCode.INVALID_REQUEST;
import static dev.furrow.v1.ErrorCode.UNKNOWN_GROUP;
import static dev.furrow.v1.ErrorCode.UNKNOWN_TOPIC;
import static dev.furrow.v1.Ordering.ORDERING_NONE;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_FAIL;
import static dev.furrow.v1.Verdict.VERDICT_REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.collect.Iterables;
import dev.furrow.api.Limits;
import dev.furrow.batch.BatchMessage;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.Group;
import dev.furrow.v1.RedriveRequest;
import dev.furrow.v1.SettleRequest;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.UpdateGroupRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class DeadLetterTest extends OneBrokerTest {
    @Test
    void theSixteenthFailureMovesAMessageWithItsStory() throws IOException {
        int letters = client.admin
                .updateGroup(UpdateGroupRequest.newBuilder().setName("billing").build())
                .getDeadLetterTopicId();
        TestMessage sent = message("poison").withKey("k").withTag("t").withHeader("region", "eu");
        client.send(topic, "before");
        client.settle(group, client.receive(group, topic, 1).get(0).as(VERDICT_ACK));
        client.send(sent.to(topic));

        for (int attempt = 1; attempt <= 16; attempt++) {
            Received received = client.receive(group, topic, 1).get(0);
            assertThat(received.attempt()).isEqualTo(attempt);
            assertThat(client.readAll(letters)).isEmpty();
            client.settle(group, received.as(VERDICT_FAIL).setError("error " + attempt));
            pass(Limits.BACKOFF_MAX);
        }
        restartWithoutState();

        assertThat(client.pull(group, topic, 1)).isEmpty();
        assertThat(client.wholeProgress(group).getDead()).isEqualTo(1);
        BatchMessage letter = Iterables.getOnlyElement(client.read(letters, 0)).message();
        assertThat(List.of(letter.id(), letter.key(), letter.tag(), letter.text()))
                .containsExactly(sent.id(), "k", "t", "poison");
        assertThat(letter.headers())
                .containsOnly(
                        entry("region", "eu"),
                        entry("furrow.origin.topic", "orders"),
                        entry("furrow.origin.topic-id", "" + topic),
                        entry("furrow.origin.queue", "0"),
                        entry("furrow.origin.offset", "1"),
                        entry("furrow.attempts", "16"),
                        entry("furrow.error", "error 16"));
    }

    @Test
    void aFailureMayNameItsWait() {
        client.send(topic, "a");
        client.settle(
                group, client.receive(group, topic, 1).get(0).as(VERDICT_FAIL).setMillis(90_000));

        pass(Duration.ofMillis(89_999));
        assertThat(client.pull(group, topic, 1)).isEmpty();
        pass(Duration.ofMillis(1));
        assertThat(client.receive(group, topic, 1))
                .extracting(Received::attempt)
                .containsExactly(2);
    }

    @Test
    void theLargestMessageIsRejectedOnceWithItsErrorCut() {
        Group picky = client.createGroup("picky", ORDERING_NONE, 5);
        String body = "x".repeat(Limits.BODY_BYTES);
        client.send(message(body)
                .withHeader("h", "y".repeat(Limits.HEADERS_BYTES - 5))
                .to(topic));
        Settlement.Builder reject = client.receive(picky.getId(), topic, 1)
                .get(0)
                .as(VERDICT_REJECT)
                .setError("é".repeat(5000));

        assertThat(client.settle(picky.getId(), reject).getLostList()).isEmpty();
        client.settle(picky.getId(), reject);

        BatchMessage letter = Iterables.getOnlyElement(client.read(picky.getDeadLetterTopicId(), 0))
                .message();
        assertThat(letter.bodyBytes()).isEqualTo(body.length());
        assertThat(letter.headers())
                .containsKey("h")
                .contains(entry("furrow.attempts", "1"), entry("furrow.error", "é".repeat(1024)));
    }

    @Test
    void anErrorIsNotCutWithinACharacter() {
        Group picky = client.createGroup("picky", ORDERING_NONE, 5);
        client.send(topic, "a");
        String kept = "x".repeat(1023);
        Settlement.Builder reject =
                client.receive(picky.getId(), topic, 1).get(0).as(VERDICT_REJECT);

        client.settle(picky.getId(), reject.setError(kept + Character.toString(0x1F4A5)));

        BatchMessage letter = Iterables.getOnlyElement(client.read(picky.getDeadLetterTopicId(), 0))
                .message();
        assertThat(letter.headers()).containsEntry("furrow.error", kept);
    }

    @Test
    void aLastLeaseThatExpiresIsDeadAlsoAfterARestart() throws IOException {
        Group once = client.createGroup("once", ORDERING_NONE, 1);
        group = once.getId();
        client.send(topic, "a", "b", "c");
        client.settle(group, client.receive(group, topic, 3).get(1).as(VERDICT_ACK));
        pass(Duration.ofMillis(50));
        restart();

        pass(LEASE);

        client.awaitBodies(once.getDeadLetterTopicId(), "a", "c");
        assertThat(client.pull(group, topic, 9)).isEmpty();
        assertThat(client.progress(group).getFloor()).isEqualTo(3);
    }

    @Test
    void aRedriveReachesItsGroupAloneAndStartsTheAttemptsAgain() throws IOException {
        int other = client.createGroup("other");
        client.send(topic, "a", "b", "c");
        client.settle(other, settlement(client.pull(other, topic, 3).get(0), VERDICT_REJECT));
        List<Received> first = client.receive(group, topic, 3);
        client.settle(
                group,
                first.get(0).as(VERDICT_REJECT),
                first.get(1).as(VERDICT_ACK),
                first.get(2).as(VERDICT_REJECT));

        assertThat(client.redrive(group)).isEqualTo(2);
        restartWithoutState();

        assertThat(client.redrive(group)).isZero();
        assertThat(client.receive(group, topic, 9))
                .extracting(Received::body, Received::offset, Received::attempt)
                .containsExactly(tuple("a", 0L, 1), tuple("c", 2L, 1));
        assertThat(client.pull(other, topic, 9)).isEmpty();
        assertThat(client.wholeProgress(other).getDead()).isEqualTo(3);
        assertThat(client.readAll(topic)).hasSize(3);
    }

    @Test
    void aRedriveDoesNotChaseWhatDiesAgain() {
        client.send(topic, "a");
        client.settle(group, client.receive(group, topic, 1).get(0).as(VERDICT_REJECT));
        RedriveRequest.Builder request =
                RedriveRequest.newBuilder().setCatalog(client.stamp()).setGroupId(group);
        request.setUntilOffset(client.admin.redrive(request.build()).getUntilOffset());
        client.settle(group, client.receive(group, topic, 1).get(0).as(VERDICT_REJECT));

        assertThat(client.admin.redrive(request.build()).getCount()).isZero();
        assertThat(client.wholeProgress(group).getDead()).isEqualTo(1);
    }

    @Test
    void aRedriveThatRacesWithDeathsLosesNothing() {
        client.send(topic, Collections.nCopies(3000, "x".repeat(1000)).toArray(String[]::new));
        for (int round = 0; round < 3; round++) {
            SettleRequest.Builder reject =
                    SettleRequest.newBuilder().setCatalog(client.stamp()).setGroupId(group);
            client.pull(group, topic, 3000).forEach(slice -> reject.addSettlements(settlement(slice, VERDICT_REJECT)));
            RedriveRequest redrive = RedriveRequest.newBuilder()
                    .setCatalog(client.stamp())
                    .setGroupId(group)
                    .build();

            Future<SettleResponse> dying =
                    BrokerGrpc.newFutureStub(client.channel).settle(reject.build());
            while (!dying.isDone()) {
                client.admin.redrive(redrive);
            }
            client.redrive(group);

            assertThat(client.progress(group).getReady()).isEqualTo(3000);
        }
    }

    @Test
    void aLetterThatItsGroupAcksIsNoLongerDead() {
        Group once = client.createGroup("once", ORDERING_NONE, 1);
        client.send(topic, "a", "b");
        client.settle(
                once.getId(), settlement(client.pull(once.getId(), topic, 2).get(0), VERDICT_FAIL));

        client.settle(
                once.getId(),
                client.receive(once.getId(), once.getDeadLetterTopicId(), 1)
                        .get(0)
                        .as(VERDICT_ACK));

        assertThat(client.wholeProgress(once.getId()).getDead()).isEqualTo(1);
        assertThat(client.redrive(once.getId())).isEqualTo(1);
        assertThat(bodies(client.pull(once.getId(), topic, 9))).containsExactly("b");
    }

    @Test
    void theDeadLetterTopicBelongsToItsGroup() {
        int letters = client.createGroup("once", ORDERING_NONE, 1).getDeadLetterTopicId();

        assertRefused(INVALID_REQUEST, client.send(message("forged").to(letters)));
        assertFails(INVALID_REQUEST, () -> client.createTopic("mine.dlq", 1));
        assertFails(
                INVALID_REQUEST,
                () -> client.admin.deleteTopic(
                        DeleteRequest.newBuilder().setName("once.dlq").build()));
        client.admin.deleteGroup(DeleteRequest.newBuilder().setName("once").build());
        assertFails(UNKNOWN_TOPIC, () -> client.readAll(letters));
        for (int attempts : new int[] {0, Limits.ATTEMPTS_MAX + 1, -1}) {
            assertFails(INVALID_REQUEST, () -> client.createGroup("bad", ORDERING_NONE, attempts));
        }
        assertFails(UNKNOWN_GROUP, () -> client.redrive(topic));
    }
}
