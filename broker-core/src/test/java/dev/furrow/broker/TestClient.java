package dev.furrow.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.ByteString;
import dev.furrow.api.ApiException;
import dev.furrow.api.Catalog;
import dev.furrow.batch.Batch;
import dev.furrow.batch.BatchBuilder;
import dev.furrow.batch.BatchCursor;
import dev.furrow.batch.Compression;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Statuses;
import dev.furrow.rpc.Transport;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.CreateGroupRequest;
import dev.furrow.v1.CreateTopicRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.ProduceRequest;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.ProgressRequest;
import dev.furrow.v1.PullRequest;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.QueueOffset;
import dev.furrow.v1.QueueProgress;
import dev.furrow.v1.ReadRequest;
import dev.furrow.v1.SettleRequest;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Subscribe;
import dev.furrow.v1.Verdict;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Speaks the raw API to one broker, with none of the SDK's retries. */
final class TestClient implements AutoCloseable {
    static final Duration LEASE = Duration.ofSeconds(30);

    final ManagedChannel channel;
    final AdminGrpc.AdminBlockingStub admin;
    final BrokerGrpc.BrokerBlockingStub broker;

    TestClient(Address address) {
        channel = Transport.channel(address);
        admin = AdminGrpc.newBlockingStub(channel);
        broker = BrokerGrpc.newBlockingStub(channel);
    }

    CatalogStamp stamp() {
        return Catalog.stampAfter(admin.getCatalog(CatalogStamp.getDefaultInstance()));
    }

    int createTopic(String name, int queues) {
        return admin.createTopic(CreateTopicRequest.newBuilder()
                        .setName(name)
                        .setQueues(queues)
                        .build())
                .getId();
    }

    int createGroup(String name) {
        return admin.createGroup(CreateGroupRequest.newBuilder().setName(name).build())
                .getId();
    }

    static QueueBatch batch(int topic, int queue, String... bodies) {
        BatchBuilder builder = new BatchBuilder(1, 0);
        for (String body : bodies) {
            builder.add(builder.count(), null, null, new byte[0], body.getBytes(UTF_8));
        }
        return QueueBatch.newBuilder()
                .setTopicId(topic)
                .setQueue(queue)
                .setBatch(ByteString.copyFrom(builder.build(Compression.NONE)))
                .build();
    }

    ProduceRequest request(long session, long number, QueueBatch... batches) {
        return ProduceRequest.newBuilder()
                .setCatalog(stamp())
                .setSession(session)
                .setNumber(number)
                .addAllBatches(List.of(batches))
                .build();
    }

    /** Sends one request on a stream of its own. */
    ProduceResponse produce(ProduceRequest request) {
        Responses<ProduceResponse> responses = new Responses<>();
        StreamObserver<ProduceRequest> stream = BrokerGrpc.newStub(channel).produce(responses);
        stream.onNext(request);
        stream.onCompleted();
        responses.ended.join();
        return responses.next();
    }

    /** Stores one batch in queue 0, and returns its offset. */
    long send(int topic, String... bodies) {
        return produce(request(ThreadLocalRandom.current().nextLong() | 1, 1, batch(topic, 0, bodies)))
                .getOffsets(0);
    }

    Subscribe.Builder subscribe(int group, int topic) {
        return Subscribe.newBuilder()
                .setCatalog(stamp())
                .setGroupId(group)
                .addTopicIds(topic)
                .setLeaseMillis((int) LEASE.toMillis());
    }

    List<Slice> pull(Subscribe.Builder subscribe, int max) {
        return broker.pull(PullRequest.newBuilder()
                        .setSubscribe(subscribe)
                        .setMaxMessages(max)
                        .build())
                .getSlicesList();
    }

    List<Slice> pull(int group, int topic, int max) {
        return pull(subscribe(group, topic), max);
    }

    static Settlement.Builder settlement(Slice slice, Verdict verdict) {
        return Settlement.newBuilder()
                .setTopicId(slice.getTopicId())
                .setQueue(slice.getQueue())
                .setOffset(slice.getOffset())
                .setCount(slice.getCount())
                .setLease(slice.getLease())
                .setVerdict(verdict);
    }

    SettleResponse settle(int group, Settlement.Builder... settlements) {
        SettleRequest.Builder request =
                SettleRequest.newBuilder().setCatalog(stamp()).setGroupId(group);
        List.of(settlements).forEach(request::addSettlements);
        return broker.settle(request.build());
    }

    QueueProgress progress(int group) {
        return admin.getProgress(ProgressRequest.newBuilder()
                        .setCatalog(stamp())
                        .setGroupId(group)
                        .build())
                .getSubscriptions(0)
                .getQueues(0);
    }

    ReadRequest.Builder readRequest(int topic, long offset) {
        return ReadRequest.newBuilder()
                .setCatalog(stamp())
                .setTopicId(topic)
                .addFrom(QueueOffset.newBuilder().setOffset(offset));
    }

    /** Every body in queue 0. */
    List<String> readAll(int topic) {
        List<String> all = new ArrayList<>();
        while (all.addAll(
                bodies(broker.read(readRequest(topic, all.size()).build()).getSlicesList()))) {}
        return all;
    }

    static List<String> bodies(List<Slice> slices) {
        List<String> bodies = new ArrayList<>();
        for (Slice slice : slices) {
            BatchCursor cursor =
                    Batch.parse(slice.getBatch().asReadOnlyByteBuffer()).cursor();
            cursor.skip(slice.getSkip());
            for (int i = 0; i < slice.getCount(); i++) {
                assertThat(cursor.next()).isTrue();
                bodies.add(cursor.message().text());
            }
        }
        return bodies;
    }

    static ApiException assertFails(ErrorCode code, ThrowingCallable call) {
        Throwable thrown = catchThrowable(call);
        assertThat(thrown).as("a failure with %s", code).isNotNull();
        ApiException error = Statuses.fromStatus(thrown);
        assertThat(error.code()).as(error.getMessage()).isEqualTo(code);
        return error;
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    /** Collects what a stream answers. */
    static final class Responses<R> implements StreamObserver<R> {
        final BlockingQueue<R> received = new LinkedBlockingQueue<>();
        final CompletableFuture<Void> ended = new CompletableFuture<>();

        R next() {
            try {
                R next = received.poll(30, TimeUnit.SECONDS);
                assertThat(next).as("a response").isNotNull();
                return next;
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public void onNext(R response) {
            received.add(response);
        }

        @Override
        public void onError(Throwable error) {
            ended.completeExceptionally(error);
        }

        @Override
        public void onCompleted() {
            ended.complete(null);
        }
    }
}
