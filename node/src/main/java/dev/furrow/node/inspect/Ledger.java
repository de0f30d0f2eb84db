package dev.furrow.node.inspect;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.TreeRangeSet;
import dev.furrow.broker.state.Holds;
import dev.furrow.broker.state.Marks;
import dev.furrow.broker.state.Progress;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.EndedHolds;
import dev.furrow.broker.v1.Mark;
import dev.furrow.broker.v1.ProgressRecord;
import dev.furrow.broker.v1.Restored;
import dev.furrow.broker.v1.Snapshot;
import dev.furrow.broker.v1.Trim;
import dev.furrow.broker.v1.Trims;
import dev.furrow.store.log.IndexItem;
import dev.furrow.store.queue.BaseState;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.v1.Hold;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Follows the records of a damaged log as dispatch would, but writes no index. It finds what the state at the cut needs
 * and no intact entry has, what lies after the cut, and the records that give up both.
 */
final class Ledger {
    /** Where an entry lies. */
    enum Part {
        UP_TO_BASE,
        TAIL,
        AFTER_CUT
    }

    private record QueueId(int topicId, int number) {}

    private static final class Account {
        long start;
        long end;
        long bytes;
        long endAfterCut;
        /** The bytes of the intact batches, by their offsets. Neighbours share a row. */
        final NavigableMap<Long, Run> intact = new TreeMap<>();
        /** By group id. */
        final Map<Integer, Progress> progress = new HashMap<>();

        void found(IndexItem batch) {
            Map.Entry<Long, Run> before = intact.floorEntry(batch.offset());
            if (before != null && before.getValue().end > batch.offset()) {
                return; // Another copy.
            }
            boolean joins = before != null && before.getValue().end == batch.offset();
            intact.merge(
                    before != null && joins ? before.getKey() : batch.offset(),
                    new Run(batch.endOffset(), batch.length()),
                    (old, more) -> new Run(more.end, old.bytes + more.bytes));
        }

        RangeSet<Long> needed() {
            RangeSet<Long> needed = TreeRangeSet.create(List.of(Range.closedOpen(start, end)));
            progress.values()
                    .forEach(it -> it.forEachUnsettled((from, to, standing) -> needed.add(Range.closedOpen(from, to))));
            return needed;
        }

        /** The offset after the last message that is needed and not intact, or 0. A queue can have no gap. */
        long firstSound() {
            RangeSet<Long> missing = needed();
            intact.forEach((offset, run) -> missing.remove(Range.closedOpen(offset, run.end)));
            return missing.isEmpty() ? 0 : missing.span().upperEndpoint();
        }
    }

    private record Run(long end, long bytes) {}

    private final Map<QueueId, Account> accounts =
            new TreeMap<>(Comparator.comparingInt(QueueId::topicId).thenComparingInt(QueueId::number));
    private final SetMultimap<Integer, Integer> groupsByTopic = HashMultimap.create();
    private final Set<Integer> deleted = new HashSet<>();
    private final Roaring64NavigableMap pending;
    private final Roaring64NavigableMap intactHolds = new Roaring64NavigableMap();
    /** Definitions outlive the cut, since name servers and other shards have them and their ids must stay taken. */
    private final List<ControlRecord> definedAfterCut = new ArrayList<>();

    private long lastHold;
    private long heldAfterCut;
    private long progressAfterCut;
    private long clusterId;
    private boolean hasFreed;

    Ledger(BaseState base) throws IOException {
        for (LogicalQueue queue : base.queues()) {
            Account account = account(queue.topicId(), queue.number());
            account.start = queue.start();
            account.end = queue.end();
            account.bytes = queue.bytes();
        }
        Snapshot snapshot = Snapshot.parseFrom(base.brokerState());
        pending = Holds.decode(snapshot.getPendingHolds());
        lastHold = snapshot.getLastHoldNumber();
        snapshot.getRecordsList().forEach(record -> take(record, Part.TAIL));
    }

    void take(Records.Item item, Part part) {
        if (item instanceof Records.Control control) {
            take(control.record(), part);
        } else if (item instanceof Records.Messages batch && batch.kind() == Records.Kind.HELD) {
            takeHeld(batch.index().offset(), part);
        } else if (item instanceof Records.Messages batch) {
            Account account = account(batch.topicId(), batch.queue());
            if (part == Part.AFTER_CUT) {
                account.endAfterCut =
                        Math.max(account.endAfterCut, batch.index().endOffset());
                return;
            }
            account.found(batch.index());
            if (part == Part.TAIL && batch.kind() == Records.Kind.MESSAGE) {
                account.end = batch.index().endOffset();
                account.bytes += batch.index().length();
            }
        }
    }

    private void takeHeld(long number, Part part) {
        if (part != Part.AFTER_CUT) {
            intactHolds.addLong(number);
        }
        if (number > lastHold) {
            lastHold = number;
            heldAfterCut += part == Part.AFTER_CUT ? 1 : 0;
            if (part == Part.TAIL) {
                pending.addLong(number);
            }
        }
    }

    private void take(ControlRecord record, Part part) {
        hasFreed |= record.hasFreed();
        if (part == Part.UP_TO_BASE) {
            return;
        }
        if (record.hasCatalog() || record.hasRestored()) {
            clusterId = record.hasCatalog()
                    ? record.getCatalog().getClusterId()
                    : record.getRestored().getClusterId();
            record.getCatalog().getDefinitionsList().forEach(definition -> deleted.add(definition.getDeletedId()));
            if (part == Part.AFTER_CUT) {
                // It must apply even if the change before it is in the damage.
                definedAfterCut.add(
                        record.hasRestored()
                                ? record
                                : record.toBuilder()
                                        .setCatalog(
                                                record.getCatalog().toBuilder().clearSince())
                                        .build());
            }
        } else if (part == Part.AFTER_CUT) {
            progressAfterCut += record.hasProgress() ? 1 : 0;
        } else {
            replay(record);
        }
    }

    private void replay(ControlRecord record) {
        int groupId = record.getProgress().getGroupId();
        record.getProgress().getSubscriptionsList().forEach(it -> groupsByTopic.put(it.getTopicId(), groupId));
        for (Mark mark : record.getProgress().getMarksList()) {
            account(mark.getTopicId(), mark.getQueue())
                    .progress
                    .computeIfAbsent(groupId, id -> new Progress())
                    .apply(mark);
        }
        for (Trim trim : record.getTrimmed().getTrimsList()) {
            Account account = account(trim.getTopicId(), trim.getQueue());
            account.start = trim.getStart();
            account.bytes -= trim.getBytes();
        }
        record.getEnded()
                .getHoldsList()
                .forEach(ended -> pending.removeLong(ended.getHold().getNumber()));
    }

    /** Whether retention has been at work, so that the log should have a base. */
    boolean hasFreed() {
        return hasFreed;
    }

    long progressAfterCut() {
        return progressAfterCut;
    }

    /** How many held batches are given up. */
    long lostHolds() {
        return heldAfterCut + missingHolds().getLongCardinality();
    }

    List<Salvage.Loss> losses(IntFunction<String> topics) {
        List<Salvage.Loss> losses = new ArrayList<>();
        live().forEach((id, account) -> {
            RangeSet<Long> lost =
                    TreeRangeSet.create(account.needed().subRangeSet(Range.lessThan(account.firstSound())));
            lost.add(Range.closedOpen(account.end, Math.max(account.end, account.endAfterCut)));
            for (Range<Long> range : lost.asRanges()) {
                losses.add(new Salvage.Loss(
                        topics.apply(id.topicId), id.number, range.lowerEndpoint(), range.upperEndpoint() - 1));
            }
        });
        return losses;
    }

    /** The records after which the state needs nothing that is lost. */
    List<ControlRecord> repairs() {
        List<ControlRecord> records = new ArrayList<>();
        live().forEach((id, account) -> giveUpBefore(account.firstSound(), id, account, records));
        EndedHolds.Builder ended = EndedHolds.newBuilder();
        missingHolds()
                .forEach(number ->
                        ended.addHoldsBuilder().setHold(Hold.newBuilder().setNumber(number)));
        records.add(ControlRecord.newBuilder().setEnded(ended).build());
        records.addAll(definedAfterCut);
        records.add(ControlRecord.newBuilder()
                .setRestored(Restored.newBuilder().setClusterId(clusterId))
                .build());
        return records;
    }

    private void giveUpBefore(long offset, QueueId id, Account account, List<ControlRecord> records) {
        if (offset == 0) {
            return;
        }
        for (int groupId : groupsByTopic.get(id.topicId)) {
            Marks marks = new Marks();
            marks.add(id.topicId, id.number, 0, offset, null);
            ProgressRecord.Builder acked =
                    ProgressRecord.newBuilder().setGroupId(groupId).addAllMarks(marks.list());
            records.add(ControlRecord.newBuilder().setProgress(acked).build());
        }
        if (offset > account.start) {
            long left = account.intact.tailMap(offset).values().stream()
                    .mapToLong(Run::bytes)
                    .sum();
            Trims.Builder trims = Trims.newBuilder();
            trims.addTrimsBuilder()
                    .setTopicId(id.topicId)
                    .setQueue(id.number)
                    .setStart(offset)
                    .setBytes(account.bytes - left);
            records.add(ControlRecord.newBuilder().setTrimmed(trims).build());
        }
    }

    private Map<QueueId, Account> live() {
        accounts.keySet().removeIf(id -> deleted.contains(id.topicId));
        accounts.values().forEach(account -> account.progress.keySet().removeAll(deleted));
        return accounts;
    }

    private Roaring64NavigableMap missingHolds() {
        pending.andNot(intactHolds);
        return pending;
    }

    private Account account(int topicId, int number) {
        return accounts.computeIfAbsent(new QueueId(topicId, number), id -> new Account());
    }
}
