package dev.furrow.broker.raft;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.furrow.broker.copy.Copy;
import dev.furrow.broker.copy.Source;
import dev.furrow.broker.v1.Match;
import dev.furrow.broker.v1.Offer;
import dev.furrow.store.DamageException;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Flusher;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/**
 * Puts a copy on the end of a follower's log. It cuts only what a committed entry contradicts, since the rest may have
 * been promised to a leader.
 */
final class Graft implements Copy.Destination {
    private final CommitLog log;
    private final Flusher flusher;
    private final CatchUp.Plan plan;
    private final Path folder;
    private boolean skipped;

    Graft(CommitLog log, Flusher flusher, CatchUp.Plan plan, Path folder) {
        this.folder = folder;
        this.log = log;
        this.flusher = flusher;
        this.plan = plan;
    }

    @Override
    public void admit(Source source, Offer offer, RangeSet<Long> freed) throws IOException {
        Offer planned = plan.offer();
        if (offer.getShard() != planned.getShard() || offer.getClusterId() != planned.getClusterId()) {
            throw Source.unavailable("it is of another shard or cluster");
        }
        if (offer.getGoal().getPoint().getIndex() <= plan.applied().index()) {
            throw Source.unavailable("it is not ahead of this broker");
        }
        if (offer.getMatch() == Match.FREED) {
            checkKept(source, freed);
        }
    }

    /** A power cut may have taken committed entries from the others. The last one that both keep vouches for the rest. */
    private void checkKept(Source source, RangeSet<Long> freed) throws IOException {
        RangeSet<Long> kept =
                TreeRangeSet.create(List.of(Range.closedOpen(0L, plan.after().end())));
        kept.removeAll(freed);
        kept.removeAll(log.freed());
        if (kept.isEmpty()) {
            return;
        }
        Range<Long> range = kept.asDescendingSetOfRanges().iterator().next();
        long from = log.sealedSegments().stream()
                .map(Range::lowerEndpoint)
                .filter(range)
                .reduce(range.lowerEndpoint(), Math::max);
        EntryRef[] last = {EntryRef.NONE};
        log.walk(from, range.upperEndpoint(), own -> {
            last[0] = Entry.ref(own);
            return true;
        });
        Match match = source.describe(last[0]).getMatch();
        if (match == Match.DIFFERENT) {
            throw new DamageException(folder, "the shard has another entry at position " + last[0].position());
        }
        if (match != Match.SAME) {
            throw Source.unavailable("it has freed more meanwhile");
        }
    }

    @Override
    public void add(ByteBuffer entry, EntryRef previous) throws IOException {
        EntryRef ref = Entry.ref(entry);
        skipped |= ref.position() > previous.end();
        if (log.holds(ref)) {
            return;
        }
        if (log.end() >= ref.position() && !Entry.follows(entry, log.last())) {
            log.truncateAfter(lastBefore(ref.position(), previous));
        }
        log.appendAfterGap(entry);
        flusher.requestIfBehind();
    }

    /** Whether the copy has passed over freed entries, so that the log needs its base. */
    boolean needsBase() {
        return skipped;
    }

    /** What lies between {@code previous} and {@code position} is freed at the source, so nothing contradicts it. */
    private EntryRef lastBefore(long position, EntryRef previous) throws IOException {
        EntryRef[] last = {previous};
        log.walk(previous.end(), position, own -> {
            EntryRef ref = Entry.ref(own);
            if (ref.end() < position) {
                last[0] = ref;
            }
            return true;
        });
        return last[0];
    }
}
