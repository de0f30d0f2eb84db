package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import dev.furrow.api.Limits;
import dev.furrow.batch.Compression;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.StoredMessage;
import dev.furrow.node.TestCluster;
import dev.furrow.rpc.Address;
import dev.furrow.v1.AckRequest;
import dev.furrow.v1.AtomicWriteRequest;
import dev.furrow.v1.ExtendRequest;
import dev.furrow.v1.FailRequest;
import dev.furrow.v1.Filter;
import dev.furrow.v1.IncomingMessage;
import dev.furrow.v1.ListUndecidedRequest;
import dev.furrow.v1.MessagingGrpc;
import dev.furrow.v1.OutgoingMessage;
import dev.furrow.v1.ReceiveRequest;
import dev.furrow.v1.RejectRequest;
import dev.furrow.v1.ReleaseRequest;
import dev.furrow.v1.Resolution;
import dev.furrow.v1.ResolveHandleRequest;
import dev.furrow.v1.SendRequest;
import dev.furrow.v1.SendResponse;
import dev.furrow.v1.SendResult;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A generated client with gRPC's default settings, on a follower. */
class MessagingTest extends OnCluster {
    private ManagedChannel channel;
    private MessagingGrpc.MessagingBlockingStub messaging;

    @Override
    TestCluster.Builder shape(TestCluster.Builder oneBroker) {
        return oneBroker.brokersPerShard(3);
    }

    @BeforeEach
    void connectToAFollower() {
        String leader = cluster.leader(1);
        Address follower = cluster.address(cluster.brokers().stream()
                .filter(broker -> !broker.equals(leader))
                .findFirst()
                .orElseThrow());
        channel = ManagedChannelBuilder.forAddress(follower.host(), follower.port())
                .usePlaintext()
                .build();
        messaging = MessagingGrpc.newBlockingStub(channel);
        furrow.admin().createTopic(name);
    }

    @AfterEach
    void disconnect() {
        channel.shutdownNow();
    }

    @Test
    void sendsReceivesAndAcks() {
        SendResponse sent =
                messaging.send(sending(text("one").setKey("k").setTag("t").putHeaders("h", "v"), text("")));
        assertThat(sent.getResultsList()).extracting(SendResult::getOffset).containsExactly(0L, 1L);

        List<IncomingMessage> received =
                new ArrayList<>(messaging.receive(receiving().build()).getMessagesList());
        assertThat(received).hasSize(1);
        received.addAll(
                messaging.receive(receiving().setMaxMessages(-1).build()).getMessagesList());
        assertThat(received)
                .extracting(
                        IncomingMessage::getId,
                        m -> m.getBody().toStringUtf8(),
                        IncomingMessage::hasKey,
                        IncomingMessage::getTag,
                        IncomingMessage::getHeadersMap)
                .containsExactly(
                        tuple(sent.getResults(0).getId(), "one", true, "t", Map.of("h", "v")),
                        tuple(sent.getResults(1).getId(), "", false, "", Map.of()));

        messaging.ack(AckRequest.newBuilder()
                .addAllReceipts(Lists.transform(received, IncomingMessage::getReceipt))
                .build());
        awaitAllAcked();
        assertThat(messaging.receive(receiving().clearWait().build()).getMessagesList())
                .isEmpty();
    }

    @Test
    void oneBadMessageRefusesTheWholeSend() {
        assertFails(
                () -> messaging.send(sending(text("fine"), text("bad").setQueue(7))),
                Status.Code.INVALID_ARGUMENT,
                "no queue 7");
        assertFails(
                () -> messaging.send(sending(text("fine"), text("x".repeat(Limits.BODY_BYTES + 1)))),
                Status.Code.INVALID_ARGUMENT,
                "4 MiB");
        assertThat(readAll()).isEmpty();
    }

    @Test
    void badRequestsNameTheirCause() {
        assertFails(() -> messaging.send(sending()), Status.Code.INVALID_ARGUMENT, "no messages");
        assertFails(
                () -> messaging.send(
                        sending(text("")).toBuilder().setTopic(name + "x").build()),
                Status.Code.NOT_FOUND,
                "Did you mean");
        assertFails(
                () -> messaging.receive(receiving().setGroup("").build()), Status.Code.INVALID_ARGUMENT, "group name");
        assertFails(() -> messaging.receive(receiving().setTopic("absent").build()), Status.Code.NOT_FOUND, "no topic");
        assertFails(
                () -> messaging.receive(
                        receiving().setWait(seconds(Long.MAX_VALUE)).build()),
                Status.Code.INVALID_ARGUMENT,
                "60s");
        assertFails(
                () -> messaging.receive(receiving().setLease(seconds(0)).build()),
                Status.Code.INVALID_ARGUMENT,
                "lease");
        assertFails(
                () -> messaging.ack(AckRequest.newBuilder().addReceipts("?").build()),
                Status.Code.INVALID_ARGUMENT,
                "bad receipt");
    }

    @Test
    void aResponseFitsADefaultClientAndTheRestGoesBack() {
        try (Producer producer =
                furrow.newProducer().compression(Compression.LZ4).build()) {
            Stream.generate(() -> producer.send(Message.to(name).body(new byte[1 << 20])))
                    .limit(10)
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        assertThat(messaging.receive(receiving().setMaxMessages(10).build()).getMessagesCount())
                .isBetween(1, 3);
        eventually().until(() -> progress().leased() <= 3);
    }

    @Test
    void manyReceivesWaitOnFewThreadsAndCancelledOnesKeepNothing() {
        assertThat(messaging.receive(receiving().clearWait().build()).getMessagesList())
                .isEmpty();
        ReceiveRequest request = receiving().setLease(seconds(3600)).build();
        var waiting = Stream.generate(() -> MessagingGrpc.newFutureStub(channel).receive(request))
                .limit(50)
                .toList();
        eventually().until(() -> progress().consumers() == 50);
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> thread.getName().startsWith("messaging-consume"))
                .hasSizeLessThan(20);

        waiting.forEach(call -> call.cancel(true));
        // A later call on the same connection shows that the broker has seen the cancellations.
        messaging.ack(AckRequest.getDefaultInstance());
        send("unclaimed");

        assertThat(messaging.receive(request).getMessagesList())
                .singleElement()
                .returns(1, IncomingMessage::getAttempt);
    }

    @Test
    void aGroupThatWasDeletedStartsAgain() {
        send("kept");
        assertThat(messaging.receive(receiving().build()).getMessagesCount()).isEqualTo(1);
        furrow.admin().deleteGroup(name);
        assertThat(messaging.receive(receiving().build()).getMessagesList())
                .singleElement()
                .returns(1, IncomingMessage::getAttempt);
    }

    @Test
    void healthAndReflectionDescribeTheServices() throws Exception {
        assertThat(HealthGrpc.newBlockingStub(channel)
                        .check(HealthCheckRequest.getDefaultInstance())
                        .getStatus())
                .isEqualTo(HealthCheckResponse.ServingStatus.SERVING);

        var reflection = ServerReflectionGrpc.newBlockingV2Stub(channel).serverReflectionInfo();
        reflection.write(
                ServerReflectionRequest.newBuilder().setListServices("").build());
        assertThat(reflection.read().getListServicesResponse().getServiceList())
                .extracting(ServiceResponse::getName)
                .contains("furrow.v1.Messaging", "furrow.v1.Broker", "furrow.v1.Admin", "furrow.v1.Routing");
    }

    @Test
    void heldMessagesAreResolvedByTheirHandles() {
        List<SendResult> sent = messaging
                .send(sending(
                        text("delayed").setDelay(seconds(3600)),
                        text("hidden").setTransaction(true),
                        text("dropped").setTransaction(true),
                        text("once").setIdempotencyKey("k"),
                        text("twice").setIdempotencyKey("k")))
                .getResultsList();
        assertThat(sent.get(0).hasDue()).isTrue();
        assertThat(sent.get(4))
                .isEqualTo(sent.get(3).toBuilder().setDuplicate(true).build());
        var listed = messaging.listUndecided(
                ListUndecidedRequest.newBuilder().setTopic(name).setLimit(1).build());
        assertThat(listed.getMore()).isTrue();
        assertThat(listed.getTransactions(0).getHandle()).isEqualTo(sent.get(1).getHandle());

        messaging.resolve(resolving(sent.get(0), Resolution.RESOLUTION_RECALL));
        messaging.resolve(resolving(sent.get(2), Resolution.RESOLUTION_ROLLBACK));
        assertThat(messaging
                        .resolve(resolving(sent.get(1), Resolution.RESOLUTION_COMMIT))
                        .getOffset())
                .isEqualTo(1);
        assertFails(
                () -> messaging.resolve(resolving(sent.get(2), Resolution.RESOLUTION_COMMIT)),
                Status.Code.FAILED_PRECONDITION,
                "");
        assertFails(
                () -> messaging.resolve(resolving(sent.get(2), Resolution.RESOLUTION_UNSPECIFIED)),
                Status.Code.INVALID_ARGUMENT,
                "resolution");
        assertFails(
                () -> messaging.send(sending(text("fine"), text("").setDelay(seconds(Long.MAX_VALUE)))),
                Status.Code.INVALID_ARGUMENT,
                "366d");
        assertThat(texts(readAll())).containsExactly("once", "hidden");
    }

    @Test
    void filteredMessagesAreSettledInEveryWay() {
        messaging.send(sending(
                text("skipped"), text("first").setTag("t"), text("second").setTag("t")));
        ReceiveRequest tagged =
                receiving().setFilter(Filter.newBuilder().addTags("t")).build();
        String receipt = messaging.receive(tagged).getMessages(0).getReceipt();
        assertFails(() -> messaging.receive(receiving().build()), Status.Code.FAILED_PRECONDITION, "filter");
        messaging.extend(ExtendRequest.newBuilder()
                .addReceipts(receipt)
                .setLease(seconds(60))
                .build());
        messaging.release(ReleaseRequest.newBuilder().addReceipts(receipt).build());
        AtomicWriteRequest.Builder write =
                AtomicWriteRequest.newBuilder().addSends(sending(text("out"))).addReceipts(receipt);
        assertFails(() -> messaging.write(write.build()), Status.Code.FAILED_PRECONDITION, "lease");

        write.setReceipts(0, messaging.receive(tagged).getMessages(0).getReceipt());
        assertThat(messaging.write(write.build()).getResults(0).getOffset()).isEqualTo(3);
        messaging.fail(FailRequest.newBuilder()
                .addReceipts(messaging.receive(tagged).getMessages(0).getReceipt())
                .setDelay(seconds(0))
                .build());
        IncomingMessage again = messaging.receive(tagged).getMessages(0);
        assertThat(again.getAttempt()).isEqualTo(2);
        messaging.reject(RejectRequest.newBuilder()
                .addReceipts(again.getReceipt())
                .setReason("no")
                .build());
        awaitAllAcked();
        assertThat(readAll(name + ".dlq"))
                .extracting(StoredMessage::text, dead -> dead.headers().get("furrow.error"))
                .containsExactly(tuple("second", "no"));
    }

    private static ResolveHandleRequest resolving(SendResult held, Resolution resolution) {
        return ResolveHandleRequest.newBuilder()
                .setHandle(held.getHandle())
                .setResolution(resolution)
                .build();
    }

    private static void assertFails(ThrowingCallable call, Status.Code code, String words) {
        assertThat(catchThrowableOfType(StatusRuntimeException.class, call))
                .returns(code, thrown -> thrown.getStatus().getCode())
                .hasMessageContaining(words);
    }

    private static OutgoingMessage.Builder text(String body) {
        return OutgoingMessage.newBuilder().setBody(ByteString.copyFromUtf8(body));
    }

    private SendRequest sending(OutgoingMessage.Builder... messages) {
        SendRequest.Builder request = SendRequest.newBuilder().setTopic(name);
        Arrays.stream(messages).forEach(request::addMessages);
        return request.build();
    }

    private ReceiveRequest.Builder receiving() {
        return ReceiveRequest.newBuilder().setTopic(name).setGroup(name).setWait(seconds(SOON.toSeconds()));
    }

    private static com.google.protobuf.Duration seconds(long seconds) {
        return com.google.protobuf.Duration.newBuilder().setSeconds(seconds).build();
    }
}
