package dev.furrow.broker.consume;

import dev.furrow.broker.lead.Context;
import dev.furrow.broker.read.Parcel;
import dev.furrow.broker.read.Shelf;
import dev.furrow.broker.sequence.View;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.state.Spans;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.ProgressRecord;
import dev.furrow.store.log.QueuedBatch;
import dev.furrow.v1.Group;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * Moves spent messages to their group's dead-letter topic, a bounded parcel at a time and in the order in which they
 * died. The entry that stores a dead letter also acks its origin, so no crash loses or doubles one.
 */
final class DeadLetters {
    private static final int PARCEL_MESSAGES = 1000;
    private static final int PARCEL_BYTES = 1 << 20;
    private static final int ERROR_LENGTH = 1024;
    private static final int RETRY_MILLIS = 1000;

    /** What may be moved on a full disk, so that a few bad messages cannot keep retention from emptying it. */
    private static final int RESERVE_BYTES = 1 << 20;

    /** A pinned claim, which shrinks as its messages are moved. */
    private static final class Spent {
        final Claim claim;
        final String error;
        final CompletableFuture<Void> moved = new CompletableFuture<>();

        Spent(Claim claim, String error) {
            this.claim = claim;
            this.error = error;
        }
    }

    private record Letter(Spent spent, long offset, ByteBuffer batch) {}

    private final Context context;
    private final Deque<Spent> waiting = new ArrayDeque<>();
    private long added;
    private long reserveUsed;
    private boolean busy;

    DeadLetters(Context context) {
        this.context = context;
    }

    void add(Claim pinned, String error) {
        waiting.add(new Spent(pinned, shorten(error)));
        added++;
    }

    /** Half of a surrogate pair would be stored as a question mark. */
    private static String shorten(String error) {
        if (error.length() <= ERROR_LENGTH) {
            return error;
        }
        boolean splitsPair = Character.isHighSurrogate(error.charAt(ERROR_LENGTH - 1));
        return error.substring(0, splitsPair ? ERROR_LENGTH - 1 : ERROR_LENGTH);
    }

    /** How many claims have ever been added. */
    long added() {
        return added;
    }

    /** Completes once all that has been added is committed. */
    CompletableFuture<?> moved() {
        return waiting.isEmpty() ? CompletableFuture.completedFuture(null) : waiting.getLast().moved;
    }

    void work() throws IOException {
        while (!busy && !waiting.isEmpty() && waiting.getFirst().claim.remaining == 0) {
            waiting.removeFirst().moved.complete(null);
        }
        if (busy || waiting.isEmpty()) {
            return;
        }
        Parcel parcel = new Parcel(PARCEL_MESSAGES, PARCEL_BYTES);
        IdentityHashMap<Parcel.Piece, Spent> owners = new IdentityHashMap<>();
        for (Spent spent : waiting) {
            if (parcel.isFull()) {
                break;
            }
            int before = parcel.pieces().size();
            addPinned(spent, parcel);
            parcel.pieces().subList(before, parcel.pieces().size()).forEach(piece -> owners.put(piece, spent));
        }
        busy = true;
        var unused = context.then(context.courier().scan(shelf -> write(shelf, parcel, owners)), this::append);
    }

    /** What has been acked meanwhile may be gone from the log. */
    private void addPinned(Spent spent, Parcel parcel) throws IOException {
        QueueLeases queue = spent.claim.queue;
        for (Spans.Span<Claim> span = queue.claims.endingAfter(spent.claim.from);
                span != null && span.from() < spent.claim.to && !parcel.isFull();
                span = queue.claims.endingAfter(span.to())) {
            if (span.value().equals(spent.claim)) {
                parcel.add(context.state().queues(), queue.queue, span.from(), span.to(), Parcel.Label.NONE);
            }
        }
    }

    /** Compressed messages may be far larger than their parcel, so this stops at a size of its own. */
    private static List<Letter> write(Shelf shelf, Parcel parcel, IdentityHashMap<Parcel.Piece, Spent> owners)
            throws IOException {
        List<Letter> letters = new ArrayList<>();
        long[] bytes = {0};
        shelf.forEachMessage(parcel, true, (piece, offset, message) -> {
            Spent spent = Objects.requireNonNull(owners.get(piece));
            String topic = spent.claim.queue.subscription.topic.getName();
            ByteBuffer batch = new Origin(piece.topicId(), piece.queue(), offset)
                    .deadLetter(message, topic, spent.claim.standing.getAttempts(), spent.error);
            letters.add(new Letter(spent, offset, batch));
            bytes[0] += batch.remaining();
            return bytes[0] < PARCEL_BYTES;
        });
        return letters;
    }

    private CompletableFuture<?> append(List<Letter> letters) {
        List<CompletableFuture<Boolean>> stored = new ArrayList<>();
        for (Letter letter : letters) {
            Claim claim = letter.spent.claim;
            // A late ack or a seek may have taken the message away meanwhile.
            boolean pinned = claim.equals(claim.queue.claims.get(letter.offset));
            stored.add(pinned ? submit(letter) : CompletableFuture.completedFuture(true));
        }
        CompletableFuture<?> all = CompletableFuture.allOf(stored.toArray(CompletableFuture<?>[]::new));
        context.after(all, () -> {
            for (int i = 0; i < letters.size(); i++) {
                finish(letters.get(i), stored.get(i).join());
            }
            busy = false;
        });
        return all;
    }

    private CompletableFuture<Boolean> submit(Letter letter) {
        QueueLeases queue = letter.spent.claim.queue;
        Group group = queue.subscription.group;
        QueuedBatch batch = new QueuedBatch(
                group.getDeadLetterTopicId(), context.shard() - 1, 1, letter.batch.remaining(), letter.batch);
        boolean hasRoom = hasRoom(letter);
        Marks marks = new Marks();
        queue.mark(letter.offset, letter.offset + 1, null, marks);
        ProgressRecord.Builder ack =
                ProgressRecord.newBuilder().setGroupId(group.getId()).addAllMarks(marks.list());
        return context.sequencer().submit((view, entry) -> {
            // This shard's copy of the catalog may have the group and not yet its dead-letter queue. Then, as
            // on a full disk, the message is tried again.
            boolean known = view.hasQueue(batch.topicId(), batch.queue()) && hasRoom;
            if (known) {
                view.append(batch, entry);
                View.add(entry, ControlRecord.newBuilder().setProgress(ack));
            }
            return known;
        });
    }

    private boolean hasRoom(Letter letter) {
        long before = reserveUsed;
        reserveUsed = context.sequencer().isFull() ? before + letter.batch.remaining() : 0;
        return reserveUsed == 0 || before < RESERVE_BYTES;
    }

    private void finish(Letter letter, boolean stored) {
        Claim claim = letter.spent.claim;
        QueueLeases queue = claim.queue;

        if (stored) {
            queue.ackPinned(claim, letter.offset, letter.offset + 1);
            context.meters().deadLettered();
        } else {
            queue.change(
                    letter.offset,
                    letter.offset + 1,
                    claim::equals,
                    (from, to, leased) ->
                            queue.place(from, to, Standings.retrying(leased.getAttempts(), RETRY_MILLIS)));
        }
    }
}
