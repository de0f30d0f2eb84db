package dev.furrow.broker;

import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.batch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.ByteString;
import dev.furrow.api.Limits;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.CreateTopicRequest;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.OffsetsRequest;
import dev.furrow.v1.ProduceRequest;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.Refusal;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProduceTest extends OneBrokerTest {
    private static final long SESSION = 77;

    @Test
    void aRepeatGetsTheStoredResponseAlsoAfterARebuild() throws IOException {
        ProduceRequest first = client.request(SESSION, 1, batch(topic, 0, "a", "b"));
        ProduceResponse stored = client.produce(first);
        client.produce(client.request(SESSION, 2, batch(topic, 0, "c")));

        assertThat(client.produce(first)).isEqualTo(stored);
        restart();
        assertThat(client.produce(first)).isEqualTo(stored);
        restartWithoutState();
        assertThat(client.produce(first)).isEqualTo(stored);
        assertThat(client.readAll(topic)).containsExactly("a", "b", "c");
    }

    @Test
    void onlyTheNextNumberIsAccepted() {
        assertFails(ErrorCode.SESSION_EXPIRED, () -> client.produce(client.request(SESSION, 2, batch(topic, 0, "x"))));
        client.produce(client.request(SESSION, 1, batch(topic, 0, "a")));
        assertFails(ErrorCode.OUT_OF_SEQUENCE, () -> client.produce(client.request(SESSION, 3, batch(topic, 0, "x"))));

        assertThat(client.readAll(topic)).containsExactly("a");
    }

    @Test
    void aSessionExpiresByIdleTimeAndNotByAStepOfTheClock() throws IOException {
        client.produce(client.request(SESSION, 1, batch(topic, 0, "a")));
        clock.step(Duration.ofDays(1));
        client.produce(client.request(SESSION, 2, batch(topic, 0, "b")));

        clock.advance(Duration.ofMinutes(15));
        ProduceRequest third = client.request(SESSION, 3, batch(topic, 0, "c"));
        assertFails(ErrorCode.SESSION_EXPIRED, () -> client.produce(third));
        restart();
        assertFails(ErrorCode.SESSION_EXPIRED, () -> client.produce(third));
    }

    @Test
    void aFloodOfRequestsIsAnsweredInOrder() {
        TestClient.Responses<ProduceResponse> responses = new TestClient.Responses<>();
        StreamObserver<ProduceRequest> stream =
                BrokerGrpc.newStub(client.channel).produce(responses);
        ProduceRequest request = client.request(SESSION, 1, batch(topic, 0, "x".repeat(20_000)));
        for (int number = 1; number <= 2000; number++) {
            stream.onNext(request.toBuilder().setNumber(number).build());
        }
        stream.onCompleted();

        for (long offset = 0; offset < 2000; offset++) {
            assertThat(responses.next().getOffsetsList()).containsExactly(offset);
        }
        responses.ended.join();
    }

    @Test
    void badBatchesAreRefusedAloneAndUseUpTheNumber() {
        QueueBatch good = batch(topic, 0, "good");
        QueueBatch garbled = good.toBuilder()
                .setBatch(good.getBatch().concat(ByteString.copyFromUtf8("!")))
                .build();
        QueueBatch oversized = batch(topic, 0, "x".repeat(Limits.BODY_BYTES + 1));

        ProduceResponse response = client.produce(
                client.request(SESSION, 1, garbled, batch(999, 0, "x"), good, batch(topic, -1, "x"), oversized));

        assertThat(response.getOffsetsList()).containsExactly(-1L, -1L, 0L, -1L, -1L);
        assertThat(response.getRefusalsList())
                .extracting(
                        Refusal::getBatchesList, refusal -> refusal.getFailure().getCode())
                .containsExactlyInAnyOrder(
                        tuple(List.of(0), ErrorCode.CORRUPT_BATCH),
                        tuple(List.of(1), ErrorCode.UNKNOWN_TOPIC),
                        tuple(List.of(3), ErrorCode.INVALID_REQUEST),
                        tuple(List.of(4), ErrorCode.TOO_LARGE));
        client.produce(client.request(SESSION, 2, batch(topic, 0, "next")));
        assertThat(client.readAll(topic)).containsExactly("good", "next");
    }

    @Test
    void anOversizedOrMalformedRequestEndsOnlyItsOwnCall() {
        QueueBatch large = batch(topic, 0, "x".repeat(Limits.BODY_BYTES));
        MethodDescriptor<InputStream, ProduceResponse> raw = BrokerGrpc.getProduceMethod().toBuilder(
                        new Verbatim(), ProtoUtils.marshaller(ProduceResponse.getDefaultInstance()))
                .build();

        assertFails(ErrorCode.TOO_LARGE, () -> client.produce(client.request(SESSION, 1, large, large)));
        assertFails(
                ErrorCode.INVALID_REQUEST,
                () -> ClientCalls.blockingUnaryCall(
                        client.channel, raw, CallOptions.DEFAULT, new ByteArrayInputStream(new byte[] {-1, -1, -1})));

        assertThat(client.produce(client.request(SESSION, 1, large)).getOffsetsList())
                .containsExactly(0L);
    }

    @Test
    void idsOfAnotherClusterOrALaterCatalogStoreNothing() {
        ProduceRequest request = client.request(SESSION, 1, batch(topic, 0, "a"), batch(99, 0, "b"));
        var foreign =
                request.toBuilder().setCatalog(request.getCatalog().toBuilder().setClusterId(2));
        var later =
                request.toBuilder().setCatalog(request.getCatalog().toBuilder().setVersion(99));

        assertFails(ErrorCode.WRONG_CLUSTER, () -> client.produce(foreign.build()));
        assertFails(ErrorCode.CATALOG_BEHIND, () -> client.produce(later.build()));
        assertThat(client.readAll(topic)).isEmpty();
    }

    @Test
    void storedTimeNeverGoesBackAndFindsOffsets() {
        client.send(topic, "a");
        clock.step(Duration.ofHours(1));
        long later = clock.millis();
        client.send(topic, "b");
        clock.step(Duration.ofHours(-2));
        client.send(topic, "c");

        assertThat(client.broker
                        .read(client.readRequest(topic, 2).build())
                        .getSlices(0)
                        .getTimeMillis())
                .isEqualTo(later);
        OffsetsRequest.Builder request =
                OffsetsRequest.newBuilder().setCatalog(client.stamp()).setTopicId(topic);
        assertThat(client.broker
                        .getOffsets(request.setTimeMillis(later).build())
                        .getQueues(0)
                        .getOffset())
                .isEqualTo(1);
    }

    @Test
    void aTopicThatIsCreatedAgainStartsEmpty() throws IOException {
        client.send(topic, "old");
        assertFails(ErrorCode.ALREADY_EXISTS, () -> client.createTopic("orders", 1));
        DeleteRequest delete =
                DeleteRequest.newBuilder().setName("orders").setId(topic).build();
        client.admin.deleteTopic(delete);
        int again = client.createTopic("orders", 1);
        client.admin.deleteTopic(delete);

        assertThat(client.send(topic, "late")).isEqualTo(-1);
        assertThat(client.send(again, "new")).isZero();
        restartWithoutState();
        assertThat(client.readAll(again)).containsExactly("new");
    }

    @Test
    void topicsAreCheckedAndTheirCreationCanBeRepeated() {
        for (String name : List.of("", "a b", "../x", "-x", "line\nbreak", "é", "x".repeat(128))) {
            assertThat(assertFails(ErrorCode.INVALID_REQUEST, () -> client.createTopic(name, 1)))
                    .hasMessageContaining("name")
                    .hasMessageNotContaining("\n");
        }
        assertFails(ErrorCode.TOO_LARGE, () -> client.createTopic("wide", Limits.QUEUES_PER_TOPIC + 1));
        CreateTopicRequest request = CreateTopicRequest.newBuilder()
                .setName("x".repeat(127))
                .setToken(5)
                .build();

        assertThat(client.admin.createTopic(request)).isEqualTo(client.admin.createTopic(request));
    }

    private static final class Verbatim implements MethodDescriptor.Marshaller<InputStream> {
        @Override
        public InputStream stream(InputStream bytes) {
            return bytes;
        }

        @Override
        public InputStream parse(InputStream bytes) {
            return bytes;
        }
    }
}
