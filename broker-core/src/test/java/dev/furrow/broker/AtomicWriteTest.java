package dev.furrow.broker;

import static dev.furrow.broker.TestClient.LEASE;
import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.assertRefused;
import static dev.furrow.broker.TestMessage.message;
import static dev.furrow.v1.ErrorCode.CORRUPT_BATCH;
import static dev.furrow.v1.ErrorCode.INVALID_REQUEST;
import static dev.furrow.v1.ErrorCode.LEASE_LOST;
import static dev.furrow.v1.ErrorCode.UNKNOWN_TOPIC;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_FAIL;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Verdict;
import dev.furrow.v1.WriteRequest;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AtomicWriteTest extends OneBrokerTest {
    private int out;
    private Received input;

    @BeforeEach
    void holdAMessage() {
        out = client.createTopic("out", 1);
        client.send(topic, "input");
        input = client.receive(group, topic, 1).get(0);
    }

    @Test
    void sendsAndAcksCommitTogetherAndARepeatChangesNothing() throws IOException {
        int audit = client.createTopic("audit", 1);
        WriteRequest request = client.writeRequest(
                group,
                List.of(input.as(VERDICT_ACK)),
                message("output").to(out),
                message("note").to(audit));

        ProduceResponse response = client.broker.write(request);
        assertThat(response.getOffsetsList()).containsExactly(0L, 0L);
        assertThat(client.broker.write(request)).isEqualTo(response);
        restartWithoutState();

        assertThat(client.broker.write(request)).isEqualTo(response);
        assertThat(client.readAll(out)).containsExactly("output");
        assertThat(client.readAll(audit)).containsExactly("note");
        assertThat(client.progress(group).getFloor()).isEqualTo(1);
    }

    @Test
    void aLostLeaseFailsTheWholeAndUsesUpItsNumber() {
        pass(LEASE);
        client.send(topic, "second");
        List<Received> held = client.receive(group, topic, 2);
        WriteRequest.Builder late = client
                .writeRequest(
                        group,
                        List.of(held.get(1).as(VERDICT_ACK), input.as(VERDICT_ACK)),
                        message("late").to(out))
                .toBuilder();

        assertRefused(LEASE_LOST, client.broker.write(late.build()));
        assertThat(client.readAll(out)).isEmpty();
        assertThat(client.progress(group).getLeased()).isEqualTo(2);

        late.setAcks(1, held.get(0).as(VERDICT_ACK))
                .getSendsBuilder()
                .setNumber(2)
                .clearBatches();
        assertThat(client.broker.write(late.build()).getRefusalsList()).isEmpty();
        assertThat(client.progress(group).getFloor()).isEqualTo(2);
    }

    @Test
    void writesThatRaceForOneLeaseHaveOneWinner() {
        var calls = BrokerGrpc.newFutureStub(client.channel);
        List<WriteRequest> requests = IntStream.range(0, 20)
                .mapToObj(i -> client.writeRequest(
                        group, List.of(input.as(VERDICT_ACK)), message("output").to(out)))
                .toList();

        var responses = requests.stream().map(calls::write).toList();

        assertThat(responses)
                .extracting(response -> response.get().getRefusalsCount())
                .containsOnlyOnce(0);
        assertThat(client.readAll(out)).containsExactly("output");
    }

    @Test
    void oneBadPartFailsTheWholeAndTheLeaseRunsOn() {
        Settlement.Builder ack = input.as(VERDICT_ACK);
        QueueBatch.Builder good = message("good").to(out).setIdempotencyKey("once");

        assertRefused(UNKNOWN_TOPIC, write(ack, good, message("lost").to(999)));
        assertRefused(INVALID_REQUEST, write(ack, good, message("lost").to(out).setQueue(1)));
        assertRefused(
                CORRUPT_BATCH, write(ack, good, message("lost").to(out).setBatch(ByteString.copyFromUtf8("noise"))));
        assertFails(INVALID_REQUEST, () -> write(input.as(VERDICT_FAIL), good));
        assertFails(INVALID_REQUEST, () -> write(input.as(VERDICT_ACK).setCount(2), good));
        assertThat(client.readAll(out)).isEmpty();
        assertThat(client.progress(group).getLeased()).isEqualTo(1);

        assertThat(write(ack, good).getRefusalsList()).isEmpty();
        assertThat(client.readAll(out)).containsExactly("good");
    }

    private ProduceResponse write(Settlement.Builder ack, QueueBatch.Builder... batches) {
        return client.broker.write(client.writeRequest(group, List.of(ack), batches));
    }

    @Test
    void aWriteThatLogsNoAcksLeavesItsLeasesRunning() {
        client.send(topic, "a", "b");
        List<Received> leased = client.receive(group, topic, 2);
        WriteRequest first = client.writeRequest(group, List.of(leased.get(0).as(Verdict.VERDICT_ACK)));
        client.broker.write(first);
        Settlement.Builder second = leased.get(1).as(Verdict.VERDICT_ACK);

        client.broker.write(first.toBuilder().setAcks(0, second).build());
        TestClient.assertRefused(
                ErrorCode.LEASE_LOST,
                client.broker.write(client.writeRequest(
                        group, List.of(second, second.clone().setTopicId(999).addGaps(0)))));

        pass(TestClient.LEASE);
        assertThat(client.receive(group, topic, 2)).extracting(Received::body).containsExactly("input", "b");
    }
}
