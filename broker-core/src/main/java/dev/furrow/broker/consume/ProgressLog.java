package dev.furrow.broker.consume;

import com.google.common.collect.Lists;
import dev.furrow.broker.lead.Timers;
import dev.furrow.broker.sequence.Sequencer;
import dev.furrow.broker.sequence.View;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.Mark;
import dev.furrow.broker.v1.ProgressRecord;
import dev.furrow.broker.v1.SubscriptionRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Gets changes of progress into the log.
 *
 * <p>Invariant: a mark tells how its messages stand when it is submitted, and the sequencer keeps that order, so a late
 * mark never undoes an ack.
 */
final class ProgressLog {
    /** Nobody waits for a lease to be logged, and most are acked within this time, which saves logging them at all. */
    private static final int DELAY_MILLIS = 50;
    /** Keeps a record far below the size limit of an entry. */
    private static final int MARKS_PER_RECORD = 20_000;

    private record Changed(int groupId, QueueLeases queue, long from, long to) {}

    private final Sequencer sequencer;
    private final Timers timers;
    private final List<Changed> changed = new ArrayList<>();

    ProgressLog(Sequencer sequencer, Timers timers) {
        this.sequencer = sequencer;
        this.timers = timers;
    }

    /** Logs new subscriptions and marks. The result completes when they and all that went before are committed. */
    CompletableFuture<?> now(int groupId, List<SubscriptionRecord> subscriptions, List<Mark> marks) {
        List<List<Mark>> parts = marks.isEmpty() ? List.of(marks) : Lists.partition(marks, MARKS_PER_RECORD);
        CompletableFuture<?> last = submit(groupId, subscriptions, parts.get(0));
        for (List<Mark> part : parts.subList(1, parts.size())) {
            last = submit(groupId, List.of(), part);
        }
        return last;
    }

    /** Logs, after a short delay, how a range then stands. */
    void soon(int groupId, QueueLeases queue, long from, long to) {
        if (changed.isEmpty()) {
            timers.set(this::logChanged, DELAY_MILLIS);
        }
        changed.add(new Changed(groupId, queue, from, to));
    }

    private void logChanged() {
        Map<Integer, List<Mark>> byGroup = new HashMap<>();
        for (Changed range : changed) {
            range.queue.describe(
                    range.from,
                    range.to,
                    mark -> byGroup.computeIfAbsent(range.groupId, id -> new ArrayList<>())
                            .add(mark));
        }
        changed.clear();
        byGroup.forEach((groupId, marks) -> {
            var unused = now(groupId, List.of(), marks);
        });
    }

    private CompletableFuture<?> submit(int groupId, List<SubscriptionRecord> subscriptions, List<Mark> marks) {
        return sequencer.submit((view, entry) -> {
            if (!subscriptions.isEmpty() || !marks.isEmpty()) {
                ProgressRecord.Builder record = ProgressRecord.newBuilder().setGroupId(groupId);
                View.add(
                        entry,
                        ControlRecord.newBuilder()
                                .setProgress(record.addAllSubscriptions(subscriptions)
                                        .addAllMarks(marks)));
            }
            return marks;
        });
    }
}
