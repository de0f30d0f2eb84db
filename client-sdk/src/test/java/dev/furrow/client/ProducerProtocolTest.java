package dev.furrow.client;

import static dev.furrow.client.ScriptedBroker.nth;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.furrow.batch.Batch;
import dev.furrow.client.SendException.Outcome;
import dev.furrow.rpc.Buffers;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Failure;
import dev.furrow.v1.ProduceRequest;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ProducerProtocolTest {
    private static final Message SMALL = Message.to("orders").body("small");
    private static final Message LARGE = Message.to("orders").body(new byte[100_000]);
    private static final Duration SOON = Duration.ofSeconds(10);

    private final ScriptedBroker broker = new ScriptedBroker("broker-1");

    @AfterEach
    void stop() {
        broker.close();
    }

    @Test
    void messagesGatherWhileARequestIsInFlight() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            CompletableFuture<SendReceipt> first = furrow.producer().send(SMALL);
            var stream = nth(broker.produces, 0);
            stream.request(0);
            List<CompletableFuture<SendReceipt>> rest = send(furrow.producer(), SMALL, 100);

            confirm(stream, 0, 0);
            assertThat(stream.request(1).getBatchesList())
                    .singleElement()
                    .returns(
                            100,
                            batch -> Batch.parse(Buffers.unwrap(batch.getBatch()))
                                    .count());
            confirm(stream, 1, 1);

            assertThat(first.join().offset()).isZero();
            assertThat(rest.get(99).join().offset()).isEqualTo(100);
        }
    }

    @Test
    void unansweredRequestsAreSentAgainUnchangedAndInOrder() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            CompletableFuture<SendReceipt> first = furrow.producer().send(SMALL);
            var broken = nth(broker.produces, 0);
            broken.request(0);
            CompletableFuture<SendReceipt> second = furrow.producer().send(LARGE);
            broken.request(1);

            broken.end(ErrorCode.NOT_LEADER);
            var stream = nth(broker.produces, 1);
            confirm(stream, 0, 0);
            confirm(stream, 1, 1);

            assertThat(stream.requests).isEqualTo(broken.requests);
            assertThat(List.of(first.join().offset(), second.join().offset())).containsExactly(0L, 1L);
        }
    }

    @Test
    void aNewerLeaderInTheRoutesTakesOverFromAFrozenOne() {
        try (ScriptedBroker successor = new ScriptedBroker("broker-2");
                Furrow furrow = Furrow.connect(broker.address())) {
            CompletableFuture<SendReceipt> sent = furrow.producer().send(SMALL);
            ProduceRequest unanswered = nth(broker.produces, 0).request(0);

            successor.route = successor.route.toBuilder().setTerm(2).build();
            broker.publish(broker.route, successor.route);

            assertThat(nth(successor.produces, 0).request(0)).isEqualTo(unanswered);
            confirm(nth(successor.produces, 0), 0, 5);
            assertThat(sent.join().offset()).isEqualTo(5);
        }
    }

    @Test
    void anAddressWhereAnotherBrokerAnswersIsPassedOver() {
        try (ScriptedBroker stranger = new ScriptedBroker("broker-9")) {
            broker.publish(broker.route.toBuilder()
                    .setAddresses(0, stranger.address())
                    .addAddresses(broker.address())
                    .build());
            try (Furrow furrow = Furrow.connect(broker.address())) {
                CompletableFuture<SendReceipt> sent = furrow.producer().send(SMALL);
                confirm(nth(broker.produces, 0), 0, 0);

                assertThat(sent).succeedsWithin(SOON);
                assertThat(stranger.produces).isEmpty();
            }
        }
    }

    @Test
    void anExpiredSessionIsReplacedUnseenWhenTheRequestWasNew() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            CompletableFuture<SendReceipt> before = furrow.producer().send(SMALL);
            var old = nth(broker.produces, 0);
            confirm(old, 0, 0);
            before.join();
            CompletableFuture<SendReceipt> sent = furrow.producer().send(SMALL);
            ProduceRequest turnedAway = old.request(1);

            old.end(ErrorCode.SESSION_EXPIRED);

            ProduceRequest fresh = nth(broker.produces, 1).request(0);
            assertThat(fresh.getSession()).isNotEqualTo(turnedAway.getSession());
            assertThat(fresh.getNumber()).isEqualTo(1);
            assertThat(fresh.getBatchesList()).isEqualTo(turnedAway.getBatchesList());
            confirm(nth(broker.produces, 1), 0, 1);
            assertThat(sent).succeedsWithin(SOON);
        }
    }

    @Test
    void anExpiredSessionLeavesARepeatedRequestUnknown() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            CompletableFuture<SendReceipt> sent = furrow.producer().send(SMALL);
            nth(broker.produces, 0).request(0);
            nth(broker.produces, 0).end(ErrorCode.NOT_LEADER);
            nth(broker.produces, 1).request(0);
            nth(broker.produces, 1).end(ErrorCode.SESSION_EXPIRED);

            assertThat(failure(sent).outcome()).isEqualTo(Outcome.UNKNOWN);
        }
    }

    @Test
    void aWriteWhoseUserIsTurnedAwayBeforeItsRepeatIsUnknown() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            var written = furrow.atomic().send(SMALL).commit();
            var unanswered = nth(broker.writes, 0);

            broker.adminRefusal = ErrorCode.UNAUTHENTICATED;
            unanswered.end(ErrorCode.UNAVAILABLE);

            assertThat(failure(written))
                    .returns(ErrorCode.UNAUTHENTICATED, SendException::code)
                    .returns(Outcome.UNKNOWN, SendException::outcome);
            assertThat(failure(furrow.atomic().send(SMALL).commit()).outcome()).isEqualTo(Outcome.REFUSED);
        }
    }

    @Test
    void aTimeoutLeavesWrittenSendsUnknownAndRefusesThoseBehind() {
        try (Furrow furrow =
                Furrow.builder(broker.address()).timeout(Duration.ofSeconds(3)).connect()) {
            CompletableFuture<SendReceipt> written = furrow.producer().send(SMALL);
            ProduceRequest unanswered = nth(broker.produces, 0).request(0);
            CompletableFuture<SendReceipt> behind = furrow.producer().send(SMALL);

            assertThat(failure(written))
                    .returns(Outcome.UNKNOWN, SendException::outcome)
                    .returns(true, SendException::isRetriable)
                    .hasMessageContaining("shard-1");
            assertThat(failure(behind).outcome()).isEqualTo(Outcome.REFUSED);

            CompletableFuture<SendReceipt> later = furrow.producer().send(SMALL);
            assertThat(nth(broker.produces, 1).request(0).getSession()).isNotEqualTo(unanswered.getSession());
            confirm(nth(broker.produces, 1), 0, 0);
            assertThat(later).succeedsWithin(SOON);
        }
    }

    @Test
    void aBrokersRefusalFailsOnlyItsBatch() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            CompletableFuture<SendReceipt> refused = furrow.producer().send(SMALL);
            var stream = nth(broker.produces, 0);
            stream.request(0);
            CompletableFuture<SendReceipt> next = furrow.producer().send(SMALL);
            refuseFirst(stream);
            confirm(stream, 1, 0);

            assertThat(failure(refused))
                    .returns(Outcome.REFUSED, SendException::outcome)
                    .returns(ErrorCode.CORRUPT_BATCH, SendException::code)
                    .returns(false, SendException::isRetriable);
            assertThat(next).succeedsWithin(SOON);
        }
    }

    @Test
    void aProducerThatStopsOnFailureSendsNothingAfterOne() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            Producer producer = furrow.newProducer().stopOnFailure().build();
            CompletableFuture<SendReceipt> first = producer.send(SMALL);
            var stream = nth(broker.produces, 0);
            stream.request(0);
            CompletableFuture<SendReceipt> behind = producer.send(SMALL);

            refuseFirst(stream);

            assertThat(List.of(failure(first), failure(behind), failure(producer.send(SMALL))))
                    .allMatch(failure ->
                            failure.outcome() == Outcome.REFUSED && failure.code() == ErrorCode.CORRUPT_BATCH);
            assertThat(stream.requests).hasSize(1);
        }
    }

    @Test
    void emptyMessagesFillTheBufferToo() throws InterruptedException {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            Producer producer = furrow.newProducer().bufferBytes(64 << 10).build();
            List<CompletableFuture<SendReceipt>> sent = new CopyOnWriteArrayList<>();
            Thread sender = new Thread(() -> {
                while (!Thread.currentThread().isInterrupted()) {
                    sent.add(producer.send(Message.to("orders").body(new byte[0])));
                }
            });
            sender.start();

            await().until(() -> sender.getState() == Thread.State.TIMED_WAITING);
            assertThat(sent).hasSizeBetween(100, 1000);

            sender.interrupt();
            sender.join();
            assertThat(failure(sent.get(sent.size() - 1)).outcome()).isEqualTo(Outcome.REFUSED);
            nth(broker.produces, 0).end(ErrorCode.INTERNAL);
        }
    }

    @Test
    void sendsThatWaitForALookUpAreBoundedAndHoldUpNoKnownTopic() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            Producer producer =
                    furrow.newProducer().neverWait().bufferBytes(250_000).build();
            Message unknown = Message.to("parcels").body(LARGE.body());
            broker.adminRefusal = ErrorCode.OVERLOADED;

            List<CompletableFuture<SendReceipt>> waiting = send(producer, unknown, 3);
            CompletableFuture<SendReceipt> tooMany = producer.send(unknown);
            CompletableFuture<SendReceipt> known = producer.send(SMALL);

            assertThat(waiting).noneMatch(CompletableFuture::isDone);
            assertThat(tooMany).isDone();
            assertThat(failure(tooMany).code()).isEqualTo(ErrorCode.OVERLOADED);
            broker.adminRefusal = null;
            confirm(nth(broker.produces, 0), 0, 0);
            assertThat(known).succeedsWithin(SOON);
            assertThat(waiting).allMatch(sent -> failure(sent).code() == ErrorCode.UNKNOWN_TOPIC);
            assertThat(failure(producer.send(unknown)).code()).isEqualTo(ErrorCode.UNKNOWN_TOPIC);
        }
    }

    @Test
    void anotherClusterAtTheSameAddressReplacesTheCatalog() {
        try (Furrow furrow = Furrow.connect(broker.address())) {
            CompletableFuture<SendReceipt> before = furrow.producer().send(SMALL);
            var stream = nth(broker.produces, 0);
            confirm(stream, 0, 0);
            before.join();

            broker.foundCluster(8);
            assertThat(furrow.admin().topics()).hasSize(1);
            CompletableFuture<SendReceipt> after = furrow.producer().send(SMALL);
            confirm(stream, 1, 0);

            assertThat(after).succeedsWithin(SOON);
            assertThat(stream.requests)
                    .extracting(request -> request.getCatalog().getClusterId())
                    .containsExactly(7L, 8L);
        }
    }

    private static List<CompletableFuture<SendReceipt>> send(Producer producer, Message message, int times) {
        return IntStream.range(0, times).mapToObj(i -> producer.send(message)).toList();
    }

    private static void confirm(ScriptedBroker.Call<ProduceRequest, ProduceResponse> stream, int index, long offset) {
        stream.client.onNext(ProduceResponse.newBuilder()
                .setNumber(stream.request(index).getNumber())
                .addOffsets(offset)
                .build());
    }

    private static void refuseFirst(ScriptedBroker.Call<ProduceRequest, ProduceResponse> stream) {
        stream.client.onNext(ProduceResponse.newBuilder()
                .setNumber(1)
                .addOffsets(-1)
                .addRefusals(Refusal.newBuilder()
                        .addBatches(0)
                        .setFailure(Failure.newBuilder()
                                .setCode(ErrorCode.CORRUPT_BATCH)
                                .setMessage("bad")))
                .build());
    }

    private static SendException failure(CompletableFuture<?> sent) {
        return (SendException) FurrowException.of(catchThrowableOfType(CompletionException.class, sent::join));
    }
}
