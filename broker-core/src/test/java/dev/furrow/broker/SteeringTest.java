package dev.furrow.broker;

import static dev.furrow.broker.TestClient.LEASE;
import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.bodies;
import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.broker.TestMessage.message;
import static dev.furrow.v1.ErrorCode.INVALID_REQUEST;
import static dev.furrow.v1.ErrorCode.UNKNOWN_GROUP;
import static dev.furrow.v1.ErrorCode.UNKNOWN_TOPIC;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_FAIL;
import static dev.furrow.v1.Verdict.VERDICT_REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.Hold;
import dev.furrow.v1.SeekRequest;
import dev.furrow.v1.Slice;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SteeringTest extends OneBrokerTest {
    @Test
    void aSeekMovesAGroupWhileItsStreamRunsAndEndsItsLeases() throws IOException {
        client.send(topic, "a", "b", "c");
        TestClient.Responses<ConsumeResponse> responses = new TestClient.Responses<>();
        client.consume(client.subscribe(group, topic), 100, responses);
        Slice before = responses.next().getSlices(0);

        seek(client.seekRequest(group, topic).setOffset(1));

        assertThat(Received.all(responses.next().getSlicesList()))
                .extracting(Received::body, Received::attempt)
                .containsExactly(tuple("b", 1), tuple("c", 1));
        assertThat(client.settle(group, settlement(before, VERDICT_ACK)).getLostList())
                .containsExactly(0);
        restartWithoutState();
        assertThat(client.settle(group, settlement(before, VERDICT_ACK)).getLostList())
                .containsExactly(0);
        assertThat(client.progress(group).getFloor()).isEqualTo(1);
    }

    @Test
    void aSeekGoesToATimeOrAnEndInEveryQueueOrInOne() {
        int wide = client.createTopic("wide", 2);
        client.send(message("old 0").to(wide), message("old 1").to(wide).setQueue(1));
        pass(Duration.ofSeconds(1));
        client.send(message("new 0").to(wide), message("new 1").to(wide).setQueue(1));
        SeekRequest.Builder request = client.seekRequest(group, wide);

        seek(request.setTimeMillis(clock.millis()));
        assertThat(bodies(client.pull(group, wide, 9))).containsExactlyInAnyOrder("new 0", "new 1");
        seek(request.setTimeMillis(0));
        assertThat(client.receive(group, wide, 9)).hasSize(4);
        seek(request.setTimeMillis(Long.MAX_VALUE));
        pass(LEASE);
        assertThat(client.pull(group, wide, 9)).isEmpty();
        seek(request.setQueue(1).setOffset(0));
        assertThat(bodies(client.pull(group, wide, 9))).containsExactly("old 1", "new 1");
        seek(request.setQueue(0).setOffset(-1)); // The largest, since it is unsigned.
        client.send(wide, "next");
        assertThat(bodies(client.pull(group, wide, 9))).containsExactly("next");

        assertFails(INVALID_REQUEST, () -> seek(request.clone().setQueue(2)));
        assertFails(INVALID_REQUEST, () -> seek(request.clone().clearTarget()));
        assertFails(UNKNOWN_TOPIC, () -> seek(request.clone().setTopicId(999)));
        assertFails(UNKNOWN_GROUP, () -> seek(request.clone().setGroupId(999)));
    }

    @Test
    void aPausedGroupSettlesButLeasesNothingUntilItResumes() throws IOException {
        client.send(topic, "a", "b");
        Received held = client.receive(group, topic, 1).get(0);
        client.setPaused("billing", true);
        assertThat(client.settle(group, held.as(VERDICT_ACK)).getLostList()).isEmpty();
        restart();
        TestClient.Responses<ConsumeResponse> responses = new TestClient.Responses<>();
        client.consume(client.subscribe(group, topic), 100, responses);
        assertThat(client.pull(group, topic, 9)).isEmpty();
        assertThat(client.progress(group).getReady()).isEqualTo(1);

        client.setPaused("billing", false);

        assertThat(bodies(responses.next().getSlicesList())).containsExactly("b");
    }

    @Test
    void progressGivesTheAgeOfTheOldestUnackedMessage() {
        client.send(topic, "a");
        pass(Duration.ofSeconds(7));
        client.send(topic, "b");
        pass(Duration.ofSeconds(2));
        List<Received> held = client.receive(group, topic, 2);

        assertThat(client.progress(group).getOldestAgeMillis()).isEqualTo(9000);
        client.settle(group, held.get(0).as(VERDICT_ACK));
        assertThat(client.progress(group).getOldestAgeMillis()).isEqualTo(2000);
        client.settle(group, held.get(1).as(VERDICT_ACK));
        assertThat(client.progress(group).hasOldestAgeMillis()).isFalse();
    }

    @Test
    void deletingATopicDropsItsTimersTransactionsRetriesAndProgress() throws IOException {
        int kept = client.createTopic("kept", 1);
        client.sendHeld(message("timer").to(topic).setDelayMillis(1000).setIdempotencyKey("k"));
        client.sendHeld(message("later timer").to(kept).setDelayMillis(2000));
        Hold open = client.sendHeld(message("transaction").to(topic).setTransaction(true));
        client.send(topic, "retrying", "leased", "dead");
        List<Received> held = client.receive(group, topic, 3);
        client.settle(group, held.get(0).as(VERDICT_FAIL), held.get(2).as(VERDICT_REJECT));

        client.admin.deleteTopic(DeleteRequest.newBuilder().setName("orders").build());
        topic = client.createTopic("orders", 1);
        pass(LEASE);

        assertThat(client.settle(group, held.get(1).as(VERDICT_REJECT)).getLostList())
                .containsExactly(0);
        assertThat(client.wholeProgress(group).getSubscriptionsList()).isEmpty();
        assertThat(client.redrive(group)).isZero();
        client.send(message("new").to(topic).setIdempotencyKey("k"));
        for (int run = 0; run < 3; run++) {
            client.awaitBodies(kept, "later timer");
            assertThat(client.undecided()).isEmpty();
            assertThat(catchThrowable(() -> client.resolve(open, true))).isNotNull();
            assertThat(client.readAll(topic)).containsExactly("new");
            if (run == 0) {
                restart();
            } else if (run == 1) {
                restartWithoutState();
            }
        }
    }

    private void seek(SeekRequest.Builder request) {
        client.admin.seek(request.build());
    }
}
