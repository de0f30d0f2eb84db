package dev.furrow.client.produce;

import static java.util.Objects.requireNonNull;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.batch.Aliases;
import dev.furrow.batch.Compression;
import dev.furrow.client.FurrowException;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Link;
import dev.furrow.rpc.BulkMethods;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.ProduceRequest;
import dev.furrow.v1.ProduceResponse;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One producer's session with one shard. The buffer's monitor guards all state.
 *
 * <p>Invariants: batches pass from {@code queued} through {@code unwritten} and {@code written} to their callbacks in the
 * order in which they were opened. A new link gets the unanswered requests again, with the same session and numbers.
 * One thread at a time writes. When one request fails, so does everything behind it.
 */
final class ShardSender implements Link.Events<ProduceRequest, ProduceResponse> {

    /** These turn the whole session away, so what was written only on that link is not stored. */
    private static final Set<ErrorCode> TURNED_AWAY = Set.of(
            ErrorCode.SESSION_EXPIRED,
            ErrorCode.WRONG_CLUSTER,
            ErrorCode.DISK_FULL,
            ErrorCode.BROKER_STOPPED,
            ErrorCode.UNAUTHENTICATED,
            ErrorCode.PERMISSION_DENIED);

    private static final int SHARE_DIVISOR = 3;
    private static final int STUCK_SHARE_DIVISOR = 64;
    private static final long STUCK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final int THIN_BYTES = 16 << 10;

    final int shard;
    final Spares spares = new Spares();

    private final Cluster cluster;
    private final Compression compression;
    private final SendBuffer buffer;

    private final Deque<OpenBatch> queued = new ArrayDeque<>();
    private final Deque<Request> unwritten = new ArrayDeque<>();
    private final Deque<Request> written = new ArrayDeque<>();
    private long queuedBytes;
    private int requestBytes = Request.TARGET_BYTES;
    private long inFlightBytes;
    private long batchesOpened;
    private long batchesAnswered;
    private long batchesCompleted;

    private long session = Cluster.newId();
    private long nextNumber = 1;
    private @Nullable Link<ProduceRequest, ProduceResponse> link;
    private boolean linkIsOpen;
    private boolean writing;

    private long progressNanos;
    private boolean watching;
    private int failures;
    private @Nullable FurrowException lastFailure;
    private @Nullable FurrowException lastAbort;
    /** From an abort until its futures start to fail, callers cannot know of it, so their sends fail too. */
    private volatile boolean aborting;

    ShardSender(Cluster cluster, int shard, Compression compression, SendBuffer buffer) {
        this.cluster = cluster;
        this.shard = shard;
        this.compression = compression;
        this.buffer = buffer;
    }

    /** The share is a part of what is free, so however many shards are stuck, the others still have room. */
    boolean isOverItsShare() {
        long held = queuedBytes + inFlightBytes;
        return held > buffer.freeBytes() / STUCK_SHARE_DIVISOR
                && (held > buffer.freeBytes() / SHARE_DIVISOR || System.nanoTime() - progressNanos > STUCK_NANOS);
    }

    void checkAccepting() {
        if (aborting) {
            throw requireNonNull(lastAbort);
        }
    }

    @Nullable
    FurrowException lastAbort() {
        return lastAbort;
    }

    void enqueue(OpenBatch batch) {
        if (isIdle()) {
            progressNanos = System.nanoTime();
            watch(cluster.timeout().toNanos());
        }
        batchesOpened++;
        queued.addLast(batch);
        if (link == null) {
            connect();
        }
    }

    void add(
            OpenBatch batch,
            PendingSend send,
            byte @Nullable [] key,
            byte @Nullable [] tag,
            Aliases aliases,
            byte[] headers,
            byte[] body) {
        int size = batch.sizeBytes();
        int charged = batch.chargedBytes();
        batch.add(send, key, tag, aliases, headers, body);
        queuedBytes += batch.sizeBytes() - size;
        buffer.take(batch.chargedBytes() - charged);
    }

    /** Tells, under the lock, when all that is sent by now has ended. A callback cannot wait for later callbacks. */
    BooleanSupplier flushMark() {
        long mark = batchesOpened;
        return buffer.inCallback() ? () -> batchesAnswered >= mark : () -> batchesCompleted >= mark;
    }

    /** If this returns true, the caller must call {@link #write} once it has let go of the lock. */
    boolean claimWriting() {
        if (writing || !isDue()) {
            return false;
        }
        writing = true;
        return true;
    }

    /**
     * An idle session sends at once. A busy one sends when what waits has grown to what is in flight, so a light load
     * makes one request for each round trip, and a heavy one fills the window with full requests. Each batch
     * costs both sides as much as several KiB do, so thin ones go on growing while there is room.
     */
    private boolean isDue() {
        if (!linkIsOpen || written.size() >= Limits.REQUESTS_IN_FLIGHT) {
            return false;
        }
        if (!unwritten.isEmpty()) {
            return true;
        }
        if (written.isEmpty()) {
            return !queued.isEmpty();
        }
        return queuedBytes >= Math.max(OpenBatch.TARGET_BYTES, Math.min(inFlightBytes, requestBytes))
                && (queuedBytes >= (long) THIN_BYTES * queued.size() || queuedBytes >= buffer.freeBytes());
    }

    void write() {
        while (true) {
            Request request;
            Link<ProduceRequest, ProduceResponse> target;
            long sessionNow;
            long number;
            synchronized (buffer) {
                if (!isDue()) {
                    writing = false;
                    return;
                }
                request = unwritten.isEmpty() ? cut() : unwritten.removeFirst();
                request.writes++;
                written.addLast(request);
                target = requireNonNull(link);
                sessionNow = session;
                number = request.number;
            }
            try {
                target.send(request.encode(compression, sessionNow, number));
            } catch (RuntimeException | Error e) { // Such as a codec's native library that does not load.
                synchronized (buffer) {
                    abort(FurrowException.of(e));
                }
            }
        }
    }

    private Request cut() {
        Request request = new Request(queued, requestBytes);
        request.number = nextNumber++;
        queuedBytes -= request.sizeBytes;
        inFlightBytes += request.sizeBytes;
        return request;
    }

    @Override
    public void opened(Link<ProduceRequest, ProduceResponse> from) {
        synchronized (buffer) {
            if (from != link) {
                return;
            }
            linkIsOpen = true;
            requestBytes =
                    cluster.directory().isReplicated(shard) ? Request.REPLICATED_TARGET_BYTES : Request.TARGET_BYTES;
            if (!claimWriting()) {
                return;
            }
        }
        resumeWriting();
    }

    @Override
    public void received(Link<ProduceRequest, ProduceResponse> from, ProduceResponse response) {
        synchronized (buffer) {
            if (from != link) {
                return;
            }
            Request request = written.peekFirst();
            if (request == null
                    || request.number != response.getNumber()
                    || request.batches.size() != response.getOffsetsCount()) {
                abort(new FurrowException(
                        ErrorCode.INTERNAL, Names.shard(shard) + " sent a response that fits no request"));
                return;
            }
            written.removeFirst();
            progressNanos = System.nanoTime();
            failures = 0;
            lastFailure = null;
            answer(request, () -> request.complete(response, cluster.meters()));
            if (isIdle()) {
                spares.clear();
            } else {
                request.batches.forEach(spares::keep);
            }
            if (response.getRefusalsCount() > 0 && buffer.stopsOnFailure) {
                abort(FurrowException.of(
                        new ApiException(response.getRefusals(0).getFailure())));
            }
            if (!claimWriting()) {
                return;
            }
        }
        resumeWriting();
    }

    /** Writing saves a hand-off on a network thread or the control thread, but compressing would hold them up. */
    private void resumeWriting() {
        if (compression == Compression.NONE) {
            write();
        } else {
            cluster.threads().pool(this::write);
        }
    }

    @Override
    public void ended(Link<ProduceRequest, ProduceResponse> from, FurrowException cause) {
        synchronized (buffer) {
            if (from != link) {
                return;
            }
            disconnect();
            if (isIdle()) {
                return;
            }
            boolean expired = cause.code() == ErrorCode.SESSION_EXPIRED;
            if (TURNED_AWAY.contains(cause.code())) {
                written.forEach(request -> request.writes--);
            }
            while (!written.isEmpty()) {
                unwritten.addFirst(written.removeLast());
            }
            if (expired && unwritten.stream().allMatch(request -> request.writes == 0)) {
                startSession();
            } else if (!Cluster.isPassing(cause)) {
                abort(cause);
                return;
            }
            failures++;
            lastFailure = cause;
            connect();
        }
    }

    private void startSession() {
        session = Cluster.newId();
        nextNumber = 1;
        unwritten.forEach(request -> request.number = nextNumber++);
    }

    private void connect() {
        link = cluster.open(shard, BulkMethods.PRODUCE, this, failures);
    }

    void disconnect() {
        if (link != null) {
            link.cancel();
            link = null;
            linkIsOpen = false;
        }
    }

    /** One timer watches all waiting messages, and lapses when there are none. */
    private void watch(long nanos) {
        if (!watching) {
            watching = true;
            cluster.threads().after(nanos, this::checkProgress);
        }
    }

    private void checkProgress() {
        synchronized (buffer) {
            watching = false;
            long left = progressNanos + cluster.timeout().toNanos() - System.nanoTime();
            if (isIdle()) {
                return;
            }
            if (left > 0) {
                watch(left);
            } else {
                abort(cluster.timedOut(shard, lastFailure));
            }
        }
    }

    /** Fails all that is unanswered, so that each queue has stored a prefix of what was sent, and starts afresh. */
    private void abort(FurrowException cause) {
        disconnect();
        while (!queued.isEmpty()) {
            unwritten.addLast(cut());
        }
        written.addAll(unwritten);
        unwritten.clear();
        lastAbort = cause;
        buffer.failed(cause);
        aborting = !written.isEmpty();
        while (!written.isEmpty()) {
            Request request = written.removeFirst();
            answer(request, () -> {
                aborting = false;
                request.fail(cause, cluster.meters());
            });
        }
        failures = 0;
        lastFailure = null;
        startSession();
    }

    private void answer(Request request, Runnable complete) {
        int batches = request.batches.size();
        inFlightBytes -= request.sizeBytes;
        batchesAnswered += batches;
        buffer.answer(request.chargedBytes, complete, () -> batchesCompleted += batches);
    }

    private boolean isIdle() {
        return batchesAnswered == batchesOpened;
    }
}
