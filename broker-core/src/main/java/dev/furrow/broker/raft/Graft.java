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
        if (offer.getGoal().getConfigurationIndex() != planned.getGoal().getConfigurationIndex()) {
            throw Source.unavailable("the members have changed");
        }
        if (offer.getGoal().getPoint().getIndex() <= plan.applied().index()) {
            throw Source.unavailable("it is not ahead of this broker");
        }
    }

    @Override
    public void add(ByteBuffer entry, EntryRef previous) throws IOException {
        if (log.holds(Entry.ref(entry))) {
            return;
        }
        if (log.end() > previous.end()) {
            log.truncateAfter(previous);
        }
        log.append(entry);
        flusher.requestIfBehind();
    }
}
