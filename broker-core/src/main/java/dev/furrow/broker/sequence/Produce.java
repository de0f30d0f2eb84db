package dev.furrow.broker.sequence;

import static java.util.Objects.requireNonNull;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.batch.Batch;
import dev.furrow.broker.state.Lookup;
import dev.furrow.broker.v1.SessionRecord;
import dev.furrow.rpc.Buffers;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Failure;
import dev.furrow.v1.ProduceRequest;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.Refusal;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One request to store batches. The constructor checks their contents, on the network thread, which leaves the
 * sequencer only the work that needs its view.
 *
 * <pre>
 * the request's number   outcome
 * the session's next     stored, less the batches that are refused for good; either way the number is used up
 * one of its last 8      the stored response
 * any other              an error, and nothing changes
 * </pre>
 */
public final class Produce implements Sequencer.Decision<ProduceResponse> {
    private static final int MAX_SESSIONS = 100_000;
    /** Past this, only small requests are taken until sessions expire. Every replica holds these on its heap. */
    private static final long MAX_KEPT_OFFSETS = 8_000_000;

    private static final int FEW_BATCHES = 16;
    /** Keeps a response, which is stored, small however many batches are bad. */
    private static final int MAX_REASONS = 32;

    private static final long REFUSED = -1;

    private final ProduceRequest request;
    /** Null for a batch that is refused. */
    private final @Nullable ByteBuffer[] batches;

    private final int[] counts;
    private final Map<Failure, Refusal.Builder> refusals = new LinkedHashMap<>();
    private long storedMessages;
    private long storedBytes;

    public Produce(ProduceRequest request) {
        if (request.getSession() == 0 || request.getNumber() <= 0) {
            throw ApiException.invalid("a produce request needs a session and a number");
        }
        if (request.getBatchesCount() > Limits.BATCHES_PER_REQUEST) {
            throw new ApiException(
                    ErrorCode.TOO_LARGE, "a request may hold at most " + Limits.BATCHES_PER_REQUEST + " batches");
        }
        this.request = request;
        batches = new ByteBuffer[request.getBatchesCount()];
        counts = new int[batches.length];
        long decompressedBytes = 0;
        for (int i = 0; i < batches.length; i++) {
            try {
                ByteBuffer bytes = Buffers.unwrap(request.getBatches(i).getBatch());
                Batch batch = Batch.parse(bytes);
                decompressedBytes += batch.decompressedBytes();
                Limits.checkBytes("the decompressed request", decompressedBytes, Limits.REQUEST_BYTES);
                batch.validate();
                batches[i] = bytes;
                counts[i] = batch.count();
            } catch (ApiException e) {
                refuse(i, e);
            }
        }
    }

    /** How many messages this request added. Zero for a repeat. */
    public long storedMessages() {
        return storedMessages;
    }

    public long storedBytes() {
        return storedBytes;
    }

    @Override
    public ProduceResponse decide(View view, EntryDraft entry) {
        Lookup lookup = new Lookup(view.catalog, request.getCatalog());
        long last = view.sessions.lastNumber(request.getSession());
        if (request.getNumber() != last + 1) {
            return repeat(view, last);
        }
        if (last == 0 && view.sessions.count() >= MAX_SESSIONS) {
            throw new ApiException(ErrorCode.OVERLOADED, "the shard has " + MAX_SESSIONS + " producers, its limit");
        }
        if (batches.length > FEW_BATCHES && view.sessions.keptOffsets() >= MAX_KEPT_OFFSETS) {
            throw new ApiException(ErrorCode.OVERLOADED, "the shard remembers too many batches of recent producers");
        }
        // A passing error must leave the view as it was, so every queue is found before any offset is given.
        long[][] ends = new long[batches.length][];
        for (int i = 0; i < batches.length; i++) {
            if (batches[i] != null) {
                findQueue(i, view, lookup, ends);
            }
        }
        ProduceResponse.Builder response =
                ProduceResponse.newBuilder().setNumber(request.getNumber()).setTimeMillis(entry.timeMillis());
        for (int i = 0; i < batches.length; i++) {
            response.addOffsets(ends[i] == null ? REFUSED : store(i, ends[i], entry));
        }
        refusals.values().forEach(response::addRefusals);
        SessionRecord record = SessionRecord.newBuilder()
                .setSession(request.getSession())
                .addResponses(response)
                .build();
        view.record(record, entry);
        return record.getResponses(0);
    }

    private void findQueue(int index, View view, Lookup lookup, long[][] ends) {
        QueueBatch batch = request.getBatches(index);
        try {
            View.TopicEnds topic = view.topic(batch.getTopicId());
            Lookup.checkQueue(
                    topic == null ? lookup.topic(batch.getTopicId()) : topic.topic, batch.getQueue(), view.shard);
            ends[index] = requireNonNull(topic).ends;
        } catch (ApiException e) {
            if (e.isPassing()) {
                throw e;
            }
            refuse(index, e);
        }
    }

    private long store(int index, long[] ends, EntryDraft entry) {
        QueueBatch batch = request.getBatches(index);
        long offset = ends[batch.getQueue()];
        ends[batch.getQueue()] += counts[index];
        entry.addBatch(batch.getTopicId(), batch.getQueue(), offset, counts[index], requireNonNull(batches[index]));
        storedMessages += counts[index];
        storedBytes += batch.getBatch().size();
        return offset;
    }

    private ProduceResponse repeat(View view, long last) {
        if (last == 0) {
            throw new ApiException(ErrorCode.SESSION_EXPIRED, "the shard does not know this producer's session");
        }
        ProduceResponse stored = view.sessions.response(request.getSession(), request.getNumber());
        if (stored == null) {
            throw new ApiException(
                    ErrorCode.OUT_OF_SEQUENCE,
                    "request " + request.getNumber() + " came when the session's next is " + (last + 1));
        }
        return stored;
    }

    private void refuse(int index, ApiException reason) {
        Failure failure = refusals.size() < MAX_REASONS || refusals.containsKey(reason.failure())
                ? reason.failure()
                : reason.failure().toBuilder()
                        .setMessage("refused as " + reason.code())
                        .build();
        refusals.computeIfAbsent(failure, key -> Refusal.newBuilder().setFailure(key))
                .addBatches(index);
    }
}
