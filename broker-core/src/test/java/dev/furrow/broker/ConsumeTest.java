package dev.furrow.broker;

import static dev.furrow.broker.TestClient.LEASE;
import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.bodies;
import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_EXTEND;
import static dev.furrow.v1.Verdict.VERDICT_FAIL;
import static dev.furrow.v1.Verdict.VERDICT_RELEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.ConsumeRequest;
import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.CreateGroupRequest;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Ordering;
import dev.furrow.v1.PullRequest;
import dev.furrow.v1.PullResponse;
import dev.furrow.v1.ReadRequest;
import dev.furrow.v1.ReadResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.SubscriptionProgress;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ConsumeTest extends OneBrokerTest {
    @Test
    void consumersShareABatchAndWhatIsNotAckedReturns() {
        client.send(topic, "a", "b", "c", "d", "e");
        List<Slice> first = client.pull(group, topic, 2);
        List<Slice> second = client.pull(group, topic, 9);
        assertThat(bodies(first)).containsExactly("a", "b");
        assertThat(bodies(second)).containsExactly("c", "d", "e");
        client.settle(group, settlement(second.get(0), VERDICT_ACK).setOffset(3).setCount(1));

        assertThat(after(LEASE.minusMillis(1))).isEmpty();
        List<Slice> again = after(Duration.ofMillis(1));

        assertThat(bodies(again)).containsExactly("a", "b", "c", "e");
        assertThat(again).extracting(Slice::getAttempt).containsOnly(2);
    }

    @Test
    void aFailureWaitsForABackoffThatDoubles() {
        client.send(topic, "a");
        Slice slice = client.pull(group, topic, 1).get(0);
        for (int seconds : new int[] {1, 2, 4}) {
            client.settle(group, settlement(slice, VERDICT_FAIL));
            assertThat(client.progress(group).getRetrying()).isEqualTo(1);
            assertThat(after(Duration.ofSeconds(seconds).minusMillis(1))).isEmpty();
            slice = after(Duration.ofMillis(1)).get(0);
        }
        assertThat(slice.getAttempt()).isEqualTo(4);
    }

    @Test
    void aReleaseCostsNoAttemptAndOnlyTheHolderMayReleaseOrExtend() {
        client.send(topic, "a");
        Slice first = client.pull(group, topic, 1).get(0);
        client.settle(group, settlement(first, VERDICT_RELEASE));
        Slice second = client.pull(group, topic, 1).get(0);
        assertThat(second.getAttempt()).isEqualTo(1);

        assertThat(client.settle(
                                group,
                                settlement(first, VERDICT_RELEASE),
                                settlement(second, VERDICT_EXTEND).setMillis(60_000),
                                settlement(first, VERDICT_EXTEND).setMillis(100))
                        .getLostList())
                .containsExactly(0, 2);
        assertThat(after(Duration.ofSeconds(59))).isEmpty();
        assertThat(after(Duration.ofSeconds(1))).hasSize(1);
    }

    @Test
    void acksLeasesAndAttemptsSurviveARestartAndARebuild() throws IOException {
        client.send(topic, IntStream.range(0, 1000).mapToObj(Integer::toString).toArray(String[]::new));
        Slice all = client.pull(group, topic, 1000).get(0);
        clock.advance(Duration.ofSeconds(1)); // The lease is logged.
        client.settle(
                group,
                IntStream.range(0, 500)
                        .mapToObj(i ->
                                settlement(all, VERDICT_ACK).setOffset(2L * i).setCount(1))
                        .toArray(Settlement.Builder[]::new));
        client.stamp();
        var progress = client.progress(group);

        restart();
        assertThat(client.progress(group)).isEqualTo(progress);
        restartWithoutState();
        assertThat(client.progress(group)).isEqualTo(progress);
        assertThat(progress.getLeased()).isEqualTo(500);
        assertThat(client.settle(
                                group,
                                settlement(all, VERDICT_FAIL).setOffset(1).setCount(1))
                        .getLostList())
                .isEmpty();

        List<Slice> again = after(LEASE);
        assertThat(bodies(again))
                .isEqualTo(
                        IntStream.range(0, 500).mapToObj(i -> "" + (2 * i + 1)).toList());
        assertThat(again).extracting(Slice::getAttempt).containsOnly(2);
    }

    @Test
    void anAckOfALeaseThatWasNeverLoggedSkipsNothing() throws IOException {
        client.send(topic, "a", "b", "c");
        Slice all = client.pull(group, topic, 3).get(0);
        restart();

        client.settle(group, settlement(all, VERDICT_ACK).setOffset(1).setCount(1));
        restart();

        assertThat(bodies(client.pull(group, topic, 9))).containsExactly("a", "c");
    }

    @Test
    void whereAGroupStartsIsSettledOnce() throws IOException {
        client.send(topic, "before");
        assertThat(client.pull(client.subscribe(group, topic).setStartMillis(Long.MAX_VALUE), 9))
                .isEmpty();
        client.send(topic, "after");
        restart();

        assertThat(bodies(client.pull(client.subscribe(group, topic).setStartMillis(Long.MAX_VALUE), 9)))
                .containsExactly("after");
        assertThat(bodies(client.pull(client.createGroup("other"), topic, 9))).containsExactly("before", "after");
    }

    @Test
    void aStreamGetsNoMoreThanItsCreditAndDrainsWhenItCloses() {
        TestClient.Responses<ConsumeResponse> responses = new TestClient.Responses<>();
        StreamObserver<ConsumeRequest> stream = subscribe(responses, 2);
        client.send(topic, "a", "b", "c", "d");

        List<Slice> first = responses.next().getSlicesList();
        assertThat(bodies(first)).containsExactly("a", "b");
        stream.onNext(ConsumeRequest.newBuilder().setCreditMessages(1).build());
        assertThat(bodies(responses.next().getSlicesList())).containsExactly("c");
        stream.onNext(ConsumeRequest.newBuilder()
                .addSettlements(settlement(first.get(0), VERDICT_ACK))
                .build());
        stream.onCompleted();

        assertThat(responses.next().hasSettled()).isTrue();
        responses.ended.join();
        assertThat(client.progress(group).getFloor()).isEqualTo(2);
        assertThat(client.progress(group).getLeased())
                .as("a lease outlives its stream")
                .isEqualTo(1);
    }

    @Test
    void waitingConsumersTakeTurns() {
        List<TestClient.Responses<ConsumeResponse>> consumers =
                List.of(new TestClient.Responses<>(), new TestClient.Responses<>(), new TestClient.Responses<>());
        consumers.forEach(responses -> subscribe(responses, 100));

        for (int i = 1; i <= 9; i++) {
            client.send(topic, "m");
            int sent = i;
            await().pollInterval(Duration.ofMillis(2))
                    .until(() -> consumers.stream()
                                    .mapToInt(it -> it.received.size())
                                    .sum()
                            == sent);
        }

        assertThat(consumers)
                .allSatisfy(responses -> assertThat(responses.received).hasSize(3));
    }

    @Test
    void aWaitingPullOrReadIsAnsweredByTheNextMessage() throws Exception {
        var calls = BrokerGrpc.newFutureStub(client.channel);
        Future<ReadResponse> read =
                calls.read(client.readRequest(topic, 0).setWaitMillis(1000).build());
        client.pull(group, topic, 1);
        Future<PullResponse> pull = calls.pull(PullRequest.newBuilder()
                .setSubscribe(client.subscribe(group, topic))
                .setMaxMessages(5)
                .setWaitMillis(1000)
                .build());
        await().until(() -> subscription().getConsumers() == 1);

        client.send(topic, "a");

        assertThat(bodies(read.get().getSlicesList())).containsExactly("a");
        assertThat(bodies(pull.get().getSlicesList())).containsExactly("a");
    }

    @Test
    void deliveryPausesVisiblyAtTheCapAndResumesWithAnAck() {
        for (int i = 0; i < 21; i++) {
            client.send(topic, Collections.nCopies(50_000, "").toArray(String[]::new));
        }
        Slice first = client.pull(group, topic, 1_000_000).get(0);

        assertThat(client.pull(group, topic, 1)).isEmpty();
        assertThat(subscription().getAtCap()).isTrue();
        client.settle(group, settlement(first, VERDICT_ACK));
        assertThat(client.pull(group, topic, 1).get(0).getOffset()).isEqualTo(1_000_000);
    }

    @Test
    void aReadMayNameAQueueTwiceOrStartPastItsEnd() {
        int wide = client.createTopic("wide", 3);
        client.send(wide, "a");
        ReadRequest.Builder request = client.readRequest(wide, 0);
        request.addFromBuilder().setOffset(1);
        request.addFromBuilder().setOffset(9);

        assertThat(bodies(client.broker.read(request.build()).getSlicesList())).containsExactly("a");
    }

    @Test
    void everyQueueOfAKeyOrderedGroupGoesOnAfterTheCap() {
        int wide = client.createTopic("wide", 20);
        int ordered = client.admin
                .createGroup(CreateGroupRequest.newBuilder()
                        .setName("ordered")
                        .setOrdering(Ordering.ORDERING_KEY)
                        .build())
                .getId();
        String[] bodies = Collections.nCopies(65_000, "").toArray(String[]::new);
        for (int queue = 0; queue < 20; queue++) {
            client.produce(client.request(7, queue + 1, TestClient.batch(wide, queue, bodies)));
        }
        List<Slice> held = new ArrayList<>();
        while (held.addAll(client.pull(ordered, wide, 1_000_000))) {}
        assertThat(held.stream().mapToLong(Slice::getCount).sum()).isEqualTo(1_000_000);

        long acked = 0;
        for (List<Slice> slices = held; !slices.isEmpty(); slices = client.pull(ordered, wide, 1_000_000)) {
            client.settle(
                    ordered,
                    slices.stream().map(slice -> settlement(slice, VERDICT_ACK)).toArray(Settlement.Builder[]::new));
            acked += slices.stream().mapToLong(Slice::getCount).sum();
        }

        assertThat(acked).isEqualTo(20 * 65_000);
    }

    @Test
    void aBadSettlementChangesNothing() {
        client.send(topic, "a");
        Slice slice = client.pull(group, topic, 1).get(0);
        Settlement.Builder ack = settlement(slice, VERDICT_ACK);
        for (Settlement.Builder bad : List.of(
                ack.clone().setCount(2),
                ack.clone().setCount(0),
                ack.clone().setOffset(-1),
                ack.clone().setQueue(1),
                ack.clone().clearVerdict(),
                ack.clone().setVerdict(VERDICT_EXTEND))) {
            assertFails(ErrorCode.INVALID_REQUEST, () -> client.settle(group, ack, bad));
        }
        assertThat(client.progress(group).getLeased()).isEqualTo(1);
    }

    @Test
    void aRequestCannotExtendTheSameMessagesWithoutEnd() {
        client.send(topic, Collections.nCopies(50_000, "").toArray(String[]::new));
        Settlement.Builder extend = settlement(client.pull(group, topic, 50_000).get(0), VERDICT_EXTEND)
                .setMillis(1000);

        assertFails(
                ErrorCode.TOO_LARGE,
                () -> client.settle(group, Collections.nCopies(41, extend).toArray(Settlement.Builder[]::new)));
    }

    @Test
    void responsesThatNobodyReadsAreBounded() {
        client.send(topic, "x".repeat(4 << 20));
        ReadRequest request = client.readRequest(topic, 0).build();
        try (TestClient stalled = new TestClient(broker.address())) {
            for (int i = 0; i < 100; i++) {
                // It never asks for the response, so its flow-control window fills.
                ClientCall<ReadRequest, ReadResponse> call =
                        stalled.channel.newCall(BrokerGrpc.getReadMethod(), CallOptions.DEFAULT);
                call.start(new ClientCall.Listener<>() {}, new Metadata());
                call.sendMessage(request);
                call.halfClose();
            }
            await().untilAsserted(() -> assertFails(ErrorCode.OVERLOADED, () -> client.broker.read(request)));
            assertThat(client.send(topic, "sends go on")).isEqualTo(1);
        }
        await().ignoreExceptions().until(() -> client.readAll(topic).size() == 2);
    }

    @Test
    void deletingATopicOrAGroupEndsItsStreams() {
        TestClient.Responses<ConsumeResponse> ofGroup = new TestClient.Responses<>();
        subscribe(ofGroup, 1);
        client.admin.deleteGroup(DeleteRequest.newBuilder().setName("billing").build());
        assertFails(ErrorCode.UNKNOWN_GROUP, ofGroup.ended::join);

        group = client.createGroup("billing");
        TestClient.Responses<ConsumeResponse> ofTopic = new TestClient.Responses<>();
        subscribe(ofTopic, 1);
        client.admin.deleteTopic(DeleteRequest.newBuilder().setName("orders").build());
        assertFails(ErrorCode.UNKNOWN_TOPIC, ofTopic.ended::join);
    }

    /** What is delivered once {@code time} has passed. */
    private List<Slice> after(Duration time) {
        client.progress(group); // A new leader starts its timers when it first uses the subscription.
        clock.advance(time);
        return client.pull(group, topic, 1000);
    }

    private SubscriptionProgress subscription() {
        return client.wholeProgress(group).getSubscriptions(0);
    }

    private StreamObserver<ConsumeRequest> subscribe(TestClient.Responses<ConsumeResponse> responses, int credit) {
        return client.consume(client.subscribe(group, topic), credit, responses);
    }
}
