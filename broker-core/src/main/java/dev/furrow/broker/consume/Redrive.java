package dev.furrow.broker.consume;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.furrow.api.ApiException;
import dev.furrow.broker.lead.Context;
import dev.furrow.broker.read.Parcel;
import dev.furrow.broker.sequence.Sequencer;
import dev.furrow.broker.sequence.View;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.ProgressRecord;
import dev.furrow.store.log.QueuedBatch;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.RedriveResponse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Returns dead letters to their group. The group acks them in the record that makes their origins ready again. An
 * origin that has expired is stored anew from its letter, in the same entry, where only this group reaches it.
 */
final class Redrive {
    /** Keeps a redrive's marks within one record, so that each dead letter and its origin change together. */
    private static final int MESSAGES = 5000;

    private record Letter(long offset, Origin origin, ByteBuffer original, long timeMillis) {}

    private record Restored(QueueLeases queue, Letter letter) {}

    private final Context context;
    private final Subscriptions subscriptions;
    private final QueueLeases dead;
    private final long until;
    private final Marks marks = new Marks();
    private final List<Restored> restored = new ArrayList<>();
    private int count;

    /** Takes some of the letters of {@code dead} before the offset {@code until}. */
    Redrive(Context context, Subscriptions subscriptions, QueueLeases dead, long until) {
        this.context = context;
        this.subscriptions = subscriptions;
        this.dead = dead;
        this.until = until;
    }

    CompletableFuture<RedriveResponse> run() throws IOException {
        Parcel parcel = new Parcel(MESSAGES, Parcel.ANSWER_BYTES);
        for (long at = dead.firstUnacked(0); at < until && !parcel.isFull(); at = dead.firstUnacked(at + 1)) {
            parcel.add(context.state().queues(), dead.queue, at, at + 1, Parcel.Label.NONE);
        }
        CompletableFuture<List<Letter>> read = context.courier().scan(shelf -> {
            List<Letter> letters = new ArrayList<>();
            shelf.forEachMessage(
                    parcel,
                    true,
                    (piece, offset, message) -> letters.add(new Letter(
                            offset,
                            Origin.of(message),
                            Origin.original(message),
                            piece.batch().timeMillis())));
            return letters;
        });
        return context.then(read, this::revive);
    }

    private CompletableFuture<RedriveResponse> revive(List<Letter> letters) {
        for (Letter letter : letters) {
            // Another redrive may have been quicker.
            ApiException refusal = dead.standing(letter.offset) == null ? null : revive(letter);
            if (refusal != null) {
                if (marks.isEmpty()) {
                    throw refusal;
                }
                break;
            }
        }
        RedriveResponse response = RedriveResponse.newBuilder()
                .setCount(count)
                .setMore(dead.firstUnacked(0) < until)
                .setUntilOffset(until)
                .build();
        return context.then(log(), committed -> {
            restored.forEach(each -> each.queue.onRestored(each.letter.origin.offset()));
            return completedFuture(response);
        });
    }

    private @Nullable ApiException revive(Letter letter) {
        long offset = letter.origin.offset();
        QueueLeases queue =
                subscriptions.find(dead.subscription.group.getId(), letter.origin.topicId(), letter.origin.queue());
        if (queue != null) {
            if (queue.subscription.unsettled >= Subscription.UNSETTLED_CAP) {
                return new ApiException(
                        ErrorCode.OVERLOADED, "the group has too many unacked messages to take more back");
            }
            boolean expired = offset < subscriptions.start(queue.queue);
            if (expired && context.sequencer().isFull()) {
                return Sequencer.diskFull(context.shard());
            }
            if (queue.revive(offset, expired)) {
                queue.mark(offset, offset + 1, Standings.ready(0), marks);
                count++;
                if (expired) {
                    restored.add(new Restored(queue, letter));
                }
            }
        }
        dead.ack(letter.offset, letter.offset + 1);
        dead.mark(letter.offset, letter.offset + 1, null, marks);
        return null;
    }

    private CompletableFuture<Integer> log() {
        ProgressRecord.Builder record = ProgressRecord.newBuilder()
                .setGroupId(dead.subscription.group.getId())
                .addAllMarks(marks.list());
        return context.sequencer().submit((view, entry) -> {
            // The marks come first, since a carried batch counts only if somebody needs it.
            View.add(entry, ControlRecord.newBuilder().setProgress(record));
            for (Restored each : restored) {
                Origin origin = each.letter.origin;
                ByteBuffer batch = each.letter.original;
                entry.addCarried(
                        new QueuedBatch(origin.topicId(), origin.queue(), 1, batch.remaining(), batch),
                        origin.offset(),
                        each.letter.timeMillis);
            }
            return count;
        });
    }
}
