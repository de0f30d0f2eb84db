package dev.furrow.broker;

import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.soon;
import static dev.furrow.broker.TestMessage.message;
import static dev.furrow.v1.ErrorCode.ALREADY_DECIDED;
import static dev.furrow.v1.ErrorCode.INVALID_REQUEST;
import static dev.furrow.v1.ErrorCode.UNKNOWN_TOPIC;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.furrow.api.Limits;
import dev.furrow.v1.CheckBackResponse;
import dev.furrow.v1.Hold;
import dev.furrow.v1.ListTransactionsResponse;
import dev.furrow.v1.OpenTransaction;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.ResolveResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TransactionTest extends OneBrokerTest {
    @Test
    void theFirstDecisionIsFinal() throws IOException {
        Hold kept = begin("kept");
        Hold dropped = begin("dropped");
        client.send(topic, "plain");
        assertThat(client.readAll(topic)).containsExactly("plain");

        ResolveResponse committed = client.resolve(kept, true);
        client.resolve(dropped, false);
        assertThat(committed.getOffset()).isEqualTo(1);
        pass(Duration.ofHours(23));
        restartWithoutState();

        assertThat(client.resolve(kept, true)).isEqualTo(committed);
        client.resolve(dropped, false);
        assertFails(ALREADY_DECIDED, () -> client.resolve(kept, false));
        assertFails(ALREADY_DECIDED, () -> client.resolve(dropped, true));
        assertFails(
                INVALID_REQUEST,
                () -> client.resolve(Hold.newBuilder().setNumber(1L << 50).build(), true));
        assertThat(client.readAll(topic)).containsExactly("plain", "kept");
    }

    @Test
    void producersAreAskedInTurnAtDoublingIntervalsUntilOneDecides() {
        TestClient.Responses<CheckBackResponse> stranger = client.checkBack(client.createTopic("other", 1));
        List<TestClient.Responses<CheckBackResponse>> producers =
                List.of(client.checkBack(topic), client.checkBack(topic));
        Hold hold = begin("open");

        List<Integer> asked = new ArrayList<>();
        for (int seconds : new int[] {5, 10, 20, 40, 80, 160, 300, 300}) {
            pass(Duration.ofSeconds(seconds).minusMillis(1));
            assertThat(producers).allMatch(it -> it.received.isEmpty());
            pass(Duration.ofMillis(1));
            soon().until(() -> producers.stream().anyMatch(it -> !it.received.isEmpty()));
            int producer = producers.get(0).received.isEmpty() ? 1 : 0;
            OpenTransaction open =
                    Iterables.getOnlyElement(producers.get(producer).next().getTransactionsList());
            assertThat(open.getHold()).isEqualTo(hold);
            assertThat(Received.only(open.getSlice()).body()).isEqualTo("open");
            asked.add(producer);
        }
        assertThat(Lists.partition(asked, 2))
                .allSatisfy(pair -> assertThat(pair).containsExactlyInAnyOrder(0, 1));

        client.resolve(hold, true);
        pass(Duration.ofHours(1));
        assertThat(producers).allMatch(it -> it.received.isEmpty());
        assertThat(stranger.received).isEmpty();
    }

    @Test
    void oneThatNobodyAnswersStaysForTheNextProducer() throws IOException {
        Hold hold = begin("open");
        pass(Limits.DELAY_MAX.multipliedBy(2));
        restart();
        assertThat(client.undecided()).containsExactly(hold);

        TestClient.Responses<CheckBackResponse> producer = client.checkBack(topic);
        pass(Duration.ofMinutes(5));

        assertThat(producer.next().getTransactions(0).getHold()).isEqualTo(hold);
        client.resolve(hold, true);
        assertThat(client.readAll(topic)).containsExactly("open");
    }

    @Test
    void anOperatorListsTheUndecidedPageByPage() {
        int other = client.createTopic("other", 1);
        client.sendHeld(message("elsewhere").to(other).setTransaction(true));
        client.sendHeld(message("delayed").to(topic).setDelayMillis(1000));
        client.resolve(begin("decided"), false);
        List<String> open = IntStream.range(0, 2500).mapToObj(Integer::toString).toList();
        client.send(open.stream()
                .map(body -> message(body).to(topic).setTransaction(true))
                .toArray(QueueBatch.Builder[]::new));

        List<String> listed = new ArrayList<>();
        long after = 0;
        for (boolean more = true; more; ) {
            ListTransactionsResponse page = client.transactions(topic, after);
            for (OpenTransaction transaction : page.getTransactionsList()) {
                listed.add(Received.only(transaction.getSlice()).body());
                after = transaction.getHold().getNumber();
            }
            more = page.getMore();
        }

        assertThat(listed).isEqualTo(open);
        assertThat(client.transactions(0, 0).getTransactions(0).getSlice().getTopicId())
                .isEqualTo(other);
        assertFails(UNKNOWN_TOPIC, () -> client.transactions(group, 0));
    }

    private Hold begin(String body) {
        return client.sendHeld(message(body).to(topic).setTransaction(true));
    }
}
