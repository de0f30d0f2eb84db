package dev.furrow.client.produce;

import dev.furrow.api.ApiException;
import dev.furrow.client.FurrowException;
import dev.furrow.client.SendException;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.LeaderCall;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.WriteRequest;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Carries a connection's atomic writes, each on a session that has no other request open, so that one write's fate
 * never touches another's. Only the control thread touches the sessions.
 */
public final class Writer {
    private static final int SESSIONS_PER_SHARD = 128;
    private static final int OPEN_BYTES = 64 << 20;
    /** Charged for each write, so that small ones are bounded too. */
    private static final int WRITE_BYTES = 4 << 10;

    private final Cluster cluster;
    private final Semaphore room = new Semaphore(OPEN_BYTES, true);
    private final Map<Integer, Sessions> shards = new HashMap<>();
    private final AtomicLong producer = new AtomicLong();
    private final AtomicLong sequences = new AtomicLong();
    private volatile boolean closed;

    private record Write(WriteRequest request, CompletableFuture<ProduceResponse> result) {}

    private record Session(long id, long nextNumber) {}

    public Writer(Cluster cluster) {
        this.cluster = cluster;
    }

    /** The producer in its messages' ids. */
    long producer() {
        return producer.updateAndGet(id -> id != 0 ? id : Cluster.newId());
    }

    long takeSequences(int count) {
        return sequences.getAndAdd(count);
    }

    /** Waits for room. The future completes on the control thread, and fails with a {@link SendException}. */
    CompletableFuture<ProduceResponse> write(int shard, WriteRequest request) {
        int bytes = WRITE_BYTES + request.getSerializedSize();
        try {
            if (!room.tryAcquire(bytes, cluster.timeout().toNanos(), TimeUnit.NANOSECONDS)) {
                throw new FurrowException(
                        ErrorCode.OVERLOADED,
                        "too many atomic writes stayed open for the whole timeout: see `furrow cluster status`");
            }
        } catch (InterruptedException e) {
            throw Futures.interrupted();
        }
        if (closed) {
            room.release(bytes);
            throw Cluster.closed();
        }
        Write write = new Write(request, new CompletableFuture<>());
        Futures.after(write.result(), () -> room.release(bytes));
        cluster.threads()
                .control(() -> shards.computeIfAbsent(shard, Sessions::new).add(write));
        return write.result();
    }

    /** Refuses later writes, and waits for the open ones. */
    public void close() {
        closed = true;
        room.acquireUninterruptibly(OPEN_BYTES);
        room.release(OPEN_BYTES);
    }

    /** Those of one shard. */
    private final class Sessions {
        private final int shard;
        private final Deque<Session> idle = new ArrayDeque<>();
        private final Deque<Write> waiting = new ArrayDeque<>();
        private int busy;

        Sessions(int shard) {
            this.shard = shard;
        }

        void add(Write write) {
            waiting.addLast(write);
            startWaiting();
        }

        private void startWaiting() {
            while (busy < SESSIONS_PER_SHARD && !waiting.isEmpty()) {
                busy++;
                start(waiting.removeFirst(), idle.isEmpty() ? new Session(Cluster.newId(), 1) : idle.removeLast());
            }
        }

        private void start(Write write, Session session) {
            WriteRequest.Builder numbered = write.request().toBuilder();
            numbered.getSendsBuilder().setSession(session.id()).setNumber(session.nextNumber());
            WriteRequest request = numbered.build();
            LeaderCall<WriteRequest, ProduceResponse> call =
                    cluster.callAnew(shard, BrokerGrpc.getWriteMethod(), sent -> request, Duration.ZERO);
            Futures.when(
                    call.result(),
                    response -> cluster.threads().control(() -> answered(write, session, response)),
                    cause -> cluster.threads().control(() -> failed(write, session, cause, call.isInDoubt())));
        }

        private void answered(Write write, Session session, ProduceResponse response) {
            busy--;
            idle.addLast(new Session(session.id(), session.nextNumber() + 1));
            if (response.getRefusalsCount() > 0) {
                refuse(write, new ApiException(response.getRefusals(0).getFailure()));
            } else {
                write.result().complete(response);
            }
            startWaiting();
        }

        /** The session is dropped, since the shard may or may not have used its number. */
        private void failed(Write write, Session session, FurrowException cause, boolean inDoubt) {
            busy--;
            boolean expired = cause.code() == ErrorCode.SESSION_EXPIRED;
            boolean timedOut = Cluster.isPassing(cause);
            if (inDoubt) {
                write.result()
                        .completeExceptionally(
                                new SendException(cause.code(), cause.getMessage(), SendException.Outcome.UNKNOWN));
            } else if (expired && session.nextNumber() > 1) {
                idle.clear();
                waiting.addFirst(write);
            } else {
                refuse(write, cause);
            }
            if (timedOut) { // Those behind it would each wait for the timeout in turn.
                List<Write> behind = List.copyOf(waiting);
                waiting.clear();
                behind.forEach(each -> refuse(each, cause));
            }
            startWaiting();
        }

        private static void refuse(Write write, RuntimeException cause) {
            write.result().completeExceptionally(Parts.refusal(cause));
        }
    }
}
