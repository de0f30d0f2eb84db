package dev.furrow.client;

import static dev.furrow.client.ScriptedBroker.nth;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.furrow.batch.BatchBuilder;
import dev.furrow.batch.Compression;
import dev.furrow.rpc.Buffers;
import dev.furrow.v1.ConsumeRequest;
import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.PullRequest;
import dev.furrow.v1.PullResponse;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ListenerProtocolTest {
    private final ScriptedBroker broker = new ScriptedBroker("broker-1");
    private final Furrow furrow = Furrow.connect(broker.address());
    private final ConsumerBuilder consumer = furrow.consumer("billing").topic("orders");

    @AfterEach
    void stop() {
        broker.consumes.get(broker.consumes.size() - 1).client.onCompleted();
        furrow.close();
        broker.close();
    }

    @Test
    void creditStartsAtTheConcurrencyAndGrowsWithAFastHandler() {
        consumer.concurrency(3).listen(delivery -> {});
        var stream = subscribe(0);
        assertThat(stream.request(1).getCreditMessages()).isEqualTo(3);

        AtomicInteger leased = new AtomicInteger();
        await().pollInterval(Duration.ofMillis(5)).pollInSameThread().until(() -> {
            int credit = stream.requests.stream()
                            .mapToInt(ConsumeRequest::getCreditMessages)
                            .sum()
                    - leased.get();
            if (credit > 0) {
                stream.client.onNext(slice(leased.getAndAdd(credit), credit));
            }
            return credit > 50;
        });
    }

    @Test
    void acksThatAStreamLeftUnconfirmedAreSentAgainAsARange() {
        List<Delivery> held = new CopyOnWriteArrayList<>();
        Listener listener = consumer.listen(delivery -> {
            delivery.settleLater();
            held.add(delivery);
        });
        var stream = subscribe(0);
        stream.client.onNext(slice(0, 1000));
        nth(held, 999);
        CompletableFuture<Void> acked = furrow.ack(held);
        await().until(() -> stream.requests.stream().anyMatch(request -> request.getSettlementsCount() > 0));
        assertThat(acked).isNotDone();
        assertThat(listener.acked()).isZero();

        stream.end(ErrorCode.NOT_LEADER);

        acked.join();
        assertThat(listener.acked()).isEqualTo(1000);
        assertThat(broker.settled).hasSizeLessThan(10).allMatch(range -> range.getVerdict() == Verdict.VERDICT_ACK);
        assertThat(broker.settled.stream().mapToInt(Settlement::getCount).sum()).isEqualTo(1000);
        subscribe(1);
        await().until(listener::isConnected);
    }

    @Test
    void slicesThatArriveAfterCloseAreReleased() {
        List<Delivery> handled = new CopyOnWriteArrayList<>();
        Listener listener = consumer.listen(handled::add);
        var stream = subscribe(0);
        listener.subscribed().join();
        new Thread(listener::close).start();
        await().until(() -> stream.halfClosed && !listener.isConnected());

        stream.client.onNext(slice(40, 5));

        assertThat(nth(broker.settled, 0))
                .returns(Verdict.VERDICT_RELEASE, Settlement::getVerdict)
                .returns(40L, Settlement::getOffset)
                .returns(5, Settlement::getCount);
        assertThat(handled).isEmpty();
    }

    @Test
    void aDamagedBatchStopsTheListener() {
        Listener listener = consumer.listen(delivery -> {});
        var stream = subscribe(0);
        ConsumeResponse.Builder damaged = slice(0, 1).toBuilder();
        damaged.getSlicesBuilder(0).setBatch(ByteString.copyFromUtf8("these bytes are no batch at all"));
        stream.client.onNext(damaged.build());
        await().until(() -> stream.halfClosed);
        stream.client.onCompleted();

        assertThatThrownBy(listener.stopped()::join).hasMessageContaining("checksum");
        assertThat(broker.settled).extracting(Settlement::getVerdict).containsExactly(Verdict.VERDICT_RELEASE);
    }

    @Test
    void anOrderedMessageThatMayHaveWaitedOutItsLeaseIsHandledOnlyIfTheBrokerRenewsIt() {
        List<Long> handled = new CopyOnWriteArrayList<>();
        consumer.lease(Duration.ofSeconds(1)).listen(delivery -> handled.add(delivery.offset()));
        var stream = subscribe(0);
        long frozenAt = System.nanoTime();
        await().until(() -> System.nanoTime() - frozenAt > Duration.ofSeconds(1).toNanos());

        stream.client.onNext(inTurn(0, 2, 1));
        assertThat(round(stream, 0)).extracting(Settlement::getVerdict).containsExactly(Verdict.VERDICT_EXTEND);
        stream.client.onNext(ConsumeResponse.newBuilder()
                .setSettled(SettleResponse.newBuilder().addLost(0))
                .build());
        stream.client.onNext(inTurn(2, 1, 1));
        await().untilAsserted(() -> assertThat(stream.requests.stream()
                        .flatMap(request -> request.getSettlementsList().stream())
                        .filter(settlement -> settlement.getVerdict() == Verdict.VERDICT_RELEASE)
                        .mapToInt(Settlement::getCount)
                        .sum())
                .isEqualTo(3));
        assertThat(handled).isEmpty();
    }

    @Test
    void aWriteIsRepeatedUnchangedAndItsUnknownOutcomeAcksNothing() {
        List<Throwable> failures = new CopyOnWriteArrayList<>();
        consumer.listen(delivery -> furrow.atomic()
                .send(Message.to("orders").body("out"))
                .ack(delivery)
                .commit()
                .handle((receipts, thrown) -> failures.add(thrown))
                .join());
        var stream = subscribe(0);
        stream.client.onNext(slice(0, 1));
        nth(broker.writes, 0).end(ErrorCode.NOT_LEADER);
        assertThat(nth(broker.writes, 1).request(0))
                .isEqualTo(broker.writes.get(0).request(0));
        broker.writes.get(1).end(ErrorCode.SESSION_EXPIRED);

        assertThat((SendException) nth(failures, 0)).returns(SendException.Outcome.UNKNOWN, SendException::outcome);
        assertThat(round(stream, 0)).extracting(Settlement::getVerdict).containsExactly(Verdict.VERDICT_FAIL);
    }

    @Test
    void aPullThatGotNoAnswerIsRepeatedUnderItsId() {
        consumer.listen(delivery -> {});
        subscribe(0);
        var received = consumer.pull().receiveAsync(1, Duration.ZERO, Duration.ofMinutes(1));
        nth(broker.pulls, 0).end(ErrorCode.UNAVAILABLE);
        PullRequest first = broker.pulls.get(0).request(0);
        assertThat(first.getPullId()).isNotZero();
        assertThat(first.getRepeat()).isFalse();
        assertThat(nth(broker.pulls, 1).request(0))
                .isEqualTo(first.toBuilder().setRepeat(true).build());
        broker.pulls.get(1).answer(PullResponse.getDefaultInstance());
        assertThat(received.join()).isEmpty();
    }

    @Test
    void aReceivePausesBetweenRefusedPulls() {
        consumer.listen(delivery -> {});
        subscribe(0);
        broker.pullRefusal = ErrorCode.DISK_FULL;

        assertThatThrownBy(() -> consumer.pull().receive(1, Duration.ofSeconds(1)))
                .hasFieldOrPropertyWithValue("code", ErrorCode.DISK_FULL);

        assertThat(broker.pulls).hasSizeLessThanOrEqualTo(21);
    }

    /** The settlements of one of the requests that carry any. */
    private static List<Settlement> round(ScriptedBroker.Call<ConsumeRequest, ConsumeResponse> stream, int index) {
        return await().until(
                        () -> stream.requests.stream()
                                .filter(request -> request.getSettlementsCount() > 0)
                                .toList(),
                        rounds -> rounds.size() > index)
                .get(index)
                .getSettlementsList();
    }

    private static ConsumeResponse inTurn(long offset, int count, long lease) {
        ConsumeResponse.Builder response = slice(offset, count).toBuilder();
        response.getSlicesBuilder(0).setInTurn(true).setLease(lease);
        return response.build();
    }

    private ScriptedBroker.Call<ConsumeRequest, ConsumeResponse> subscribe(int index) {
        var stream = nth(broker.consumes, index);
        assertThat(stream.request(0).getSubscribe().getTopicIdsList()).containsExactly(ScriptedBroker.TOPIC_ID);
        stream.client.onNext(ConsumeResponse.newBuilder().setSubscribed(true).build());
        return stream;
    }

    private static ConsumeResponse slice(long offset, int count) {
        BatchBuilder batch = new BatchBuilder(1, 0);
        for (int i = 0; i < count; i++) {
            batch.add(offset + i, null, null, new byte[0], new byte[1]);
        }
        return ConsumeResponse.newBuilder()
                .addSlices(Slice.newBuilder()
                        .setTopicId(ScriptedBroker.TOPIC_ID)
                        .setOffset(offset)
                        .setCount(count)
                        .setAttempt(1)
                        .setLease(1)
                        .setBatch(Buffers.wrap(batch.build(Compression.NONE))))
                .build();
    }
}
