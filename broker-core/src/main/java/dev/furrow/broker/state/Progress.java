package dev.furrow.broker.state;

import dev.furrow.api.Runs;
import dev.furrow.broker.v1.Mark;
import dev.furrow.broker.v1.Standing;
import dev.furrow.store.queue.LogicalQueue;
import org.jspecify.annotations.Nullable;

/**
 * One subscription's committed progress in one queue.
 *
 * <p>Invariant: a message at or past {@code next} is ready and has had no attempt. One before it is acked unless {@code
 * unsettled} covers it.
 */
public final class Progress {
    private final Spans<Standing> unsettled = new Spans<>();
    private long next;
    private int epoch;

    /** How many seeks there have been. */
    public int epoch() {
        return epoch;
    }

    public long next() {
        return next;
    }

    /** How many messages of {@code queue} have yet to be acked. */
    public long backlog(LogicalQueue queue) {
        return unsettled.count() + queue.end() - Math.max(queue.start(), next);
    }

    /** The first offset at or after {@code offset} that is neither new nor acked, or the largest value. */
    long firstUnsettled(long offset) {
        Spans.Span<Standing> span = unsettled.endingAfter(offset);
        return span == null ? Long.MAX_VALUE : Math.max(offset, span.from());
    }

    public void forEachUnsettled(Spans.Visitor<Standing> visitor) {
        unsettled.forEach(0, next, visitor);
    }

    public void apply(Mark mark) {
        if (mark.hasEpoch()) {
            unsettled.clear();
            next = 0;
            epoch = mark.getEpoch();
        }
        Standing standing = mark.hasStanding() ? mark.getStanding() : null;
        for (Runs.Run run : Runs.of(mark.getOffset(), mark.getCount(), mark.getGapsList())) {
            apply(run.from(), run.to(), standing);
        }
    }

    private void apply(long from, long to, @Nullable Standing standing) {
        if (from > next) {
            unsettled.put(next, from, Standing.getDefaultInstance());
        } else if (from < next) {
            unsettled.remove(from, to);
        }
        next = Math.max(next, to);
        if (standing != null) {
            unsettled.put(from, to, standing);
        }
    }

    /** Gives the marks that rebuild this progress. */
    void describe(int topicId, int queue, Marks marks) {
        marks.restart(topicId, queue, next, epoch);
        forEachUnsettled((from, to, standing) -> marks.add(topicId, queue, from, to, standing));
    }
}
