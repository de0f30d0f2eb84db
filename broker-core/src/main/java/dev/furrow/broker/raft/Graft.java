package dev.furrow.broker.raft;

import com.google.common.collect.RangeSet;
import dev.furrow.broker.copy.Copy;
import dev.furrow.broker.copy.Source;
import dev.furrow.broker.v1.Offer;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Flusher;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Puts a copy on the end of a follower's log. It cuts only what a committed entry contradicts, since the rest may have
 * been promised to a leader.
 */
final class Graft implements Copy.Destination {
    private final CommitLog log;
    private final Flusher flusher;
    private final CatchUp.Plan plan;
    private boolean skipped;

    Graft(CommitLog log, Flusher flusher, CatchUp.Plan plan) {
        this.log = log;
        this.flusher = flusher;
        this.plan = plan;
    }

    @Override
    public void admit(Source source, Offer offer, RangeSet<Long> freed) {
        Offer planned = plan.offer();
        if (offer.getShard() != planned.getShard() || offer.getClusterId() != planned.getClusterId()) {
            throw Source.unavailable("it is of another shard or cluster");
        }
        if (offer.getGoal().getPoint().getIndex() <= plan.applied().index()) {
            throw Source.unavailable("it is not ahead of this broker");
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
