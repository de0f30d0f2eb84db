package dev.furrow.broker.consume;

import dev.furrow.broker.lead.Timers;
import dev.furrow.broker.sequence.Sequencer;
import dev.furrow.broker.sequence.View;
import dev.furrow.broker.state.Marks;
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
    private static final int RECORD_BYTES = 1 << 20;

    private record Changed(int groupId, QueueLeases queue, long from, long to) {}

    private final Sequencer sequencer;
    private final Timers timers;
    private final List<Changed> changed = new ArrayList<>();

    ProgressLog(Sequencer sequencer, Timers timers) {
        this.sequencer = sequencer;
        this.timers = timers;
    }

    /** Logs new subscriptions and marks. The result completes when they and all that went before are committed. */
    CompletableFuture<?> now(int groupId, List<SubscriptionRecord> subscriptions, Marks marks) {
        ProgressRecord.Builder record = ProgressRecord.newBuilder().addAllSubscriptions(subscriptions);
        int bytes = 0;
        for (Mark mark : marks.list()) {
            if (bytes >= RECORD_BYTES) {
                var unused = submit(groupId, record);
                record = ProgressRecord.newBuilder();
                bytes = 0;
            }
            record.addMarks(mark);
            bytes += mark.getSerializedSize();
        }
        return submit(groupId, record);
    }

    /** Logs, after a short delay, how a range then stands. */
    void soon(int groupId, QueueLeases queue, long from, long to) {
        if (changed.isEmpty()) {
            timers.set(this::logChanged, DELAY_MILLIS);
        }
        changed.add(new Changed(groupId, queue, from, to));
    }

    private void logChanged() {
        Map<Integer, Marks> byGroup = new HashMap<>();
        for (Changed range : changed) {
            range.queue.describe(range.from, range.to, byGroup.computeIfAbsent(range.groupId, id -> new Marks()));
        }
        changed.clear();
        byGroup.forEach((groupId, marks) -> {
            if (!marks.isEmpty()) {
                var unused = now(groupId, List.of(), marks);
            }
        });
    }

    private CompletableFuture<?> submit(int groupId, ProgressRecord.Builder record) {
        return sequencer.submit((view, entry) -> {
            if (record.getSubscriptionsCount() > 0 || record.getMarksCount() > 0) {
                View.add(entry, ControlRecord.newBuilder().setProgress(record.setGroupId(groupId)));
            }
            return record;
        });
    }
}
