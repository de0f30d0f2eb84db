package dev.furrow.broker;

import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.bodies;
import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.broker.TestMessage.batchOf;
import static dev.furrow.broker.TestMessage.message;
import static dev.furrow.v1.ErrorCode.FILTER_CONFLICT;
import static dev.furrow.v1.ErrorCode.INVALID_REQUEST;
import static dev.furrow.v1.ErrorCode.TOO_LARGE;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.api.Limits;
import dev.furrow.v1.ConsumeRequest;
import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.Filter;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Subscribe;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class FilteredConsumeTest extends OneBrokerTest {
    @Test
    void whatDoesNotPassIsDoneWithForThatGroupAndForGood() throws IOException {
        client.send(batchOf(
                topic,
                0,
                List.of(
                        message("small").withTag("paid").withHeader("amount", "5"),
                        message("large").withTag("paid").withHeader("amount", "500"),
                        message("open").withTag("open").withHeader("amount", "500"),
                        message("no amount").withTag("paid"),
                        message("no tag"))));
        Filter filter =
                Filter.newBuilder().addTags("paid").setSql("amount > 100").build();
        List<Slice> passed = client.pull(client.subscribe(group, topic).setFilter(filter), 9);
        assertThat(bodies(passed)).containsExactly("large");
        client.settle(group, settlement(passed.get(0), VERDICT_ACK));
        pass(Duration.ofSeconds(31));

        restartWithoutState();

        assertThat(client.wholeProgress(group).getSubscriptions(0).getFilter()).isEqualTo(filter);
        assertThat(client.progress(group).getFloor()).isEqualTo(5);
        assertThat(client.pull(group, topic, 9)).isEmpty();
        assertThat(client.receive(client.createGroup("other"), topic, 9)).hasSize(5);
    }

    @Test
    void aPullThatDoesNotWaitStillLooksThroughTheWholeQueue() {
        for (int i = 0; i < 10; i++) {
            client.send(topic, Collections.nCopies(50_000, "").toArray(String[]::new));
        }
        client.send(message("needle").withTag("red").to(topic));

        assertThat(bodies(client.pull(tagged(topic, "red"), 9))).containsExactly("needle");
    }

    @Test
    void aMemberWithAnotherFilterIsRefusedWhileTheFirstLives() {
        TestClient.Responses<ConsumeResponse> old = new TestClient.Responses<>();
        StreamObserver<ConsumeRequest> stream = client.consume(tagged(topic, "red"), 0, old);
        pass(Duration.ofMinutes(1));

        assertThat(assertFails(FILTER_CONFLICT, () -> client.pull(tagged(topic, "blue"), 9)))
                .hasMessageContaining("orders");
        assertFails(FILTER_CONFLICT, () -> client.pull(group, topic, 9));
        int refunds = client.createTopic("refunds", 1);
        client.send(message("refund").withTag("blue").to(refunds));
        assertThat(bodies(client.pull(tagged(refunds, "blue"), 9)))
                .as("each topic has its own")
                .containsExactly("refund");
        stream.onCompleted();
        old.ended.join();

        client.send(
                message("red").withTag("red").to(topic),
                message("blue").withTag("blue").to(topic));
        assertThat(bodies(client.pull(tagged(topic, "blue"), 9))).containsExactly("blue");
    }

    @Test
    void aMemberThatPullsLivesForThirtySeconds() {
        client.pull(tagged(topic, "red"), 9);
        pass(Duration.ofSeconds(29));
        client.send(message("blue").withTag("blue").to(topic));
        assertFails(FILTER_CONFLICT, () -> client.pull(tagged(topic, "blue"), 9));

        pass(Duration.ofSeconds(2));

        assertThat(bodies(client.pull(tagged(topic, "blue"), 9)))
                .as("nothing is passed over with nobody asking")
                .containsExactly("blue");
    }

    @Test
    void aBadFilterIsRefusedWithItsPlaceAndSubscribesToNothing() {
        Subscribe.Builder subscribe = client.subscribe(group, topic);

        subscribe.getFilterBuilder().setSql("amount > > 5");
        assertThat(assertFails(INVALID_REQUEST, () -> client.pull(subscribe, 1)))
                .hasMessageContaining("10");
        subscribe.getFilterBuilder().setSql("a".repeat(Limits.FILTER_BYTES + 1));
        assertFails(TOO_LARGE, () -> client.pull(subscribe, 1));

        assertThat(client.wholeProgress(group).getSubscriptionsList()).isEmpty();
    }

    private Subscribe.Builder tagged(int topicId, String tag) {
        return client.subscribe(group, topicId).setFilter(Filter.newBuilder().addTags(tag));
    }
}
