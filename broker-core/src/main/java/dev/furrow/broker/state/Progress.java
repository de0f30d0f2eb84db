package dev.furrow.broker.state;

import dev.furrow.broker.v1.Mark;
import dev.furrow.broker.v1.Standing;
import java.util.function.Consumer;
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

    public void forEachUnsettled(Spans.Visitor<Standing> visitor) {
        unsettled.forEach(0, next, visitor);
    }

    /** The mark that gives a range a standing, or acks it when that is null. */
    public static Mark mark(int topicId, int queue, long from, long to, @Nullable Standing standing) {
        Mark.Builder mark = Mark.newBuilder().setTopicId(topicId).setQueue(queue);
        mark.setOffset(from).setCount(to - from);
        return standing == null ? mark.build() : mark.setStanding(standing).build();
    }

    /** The mark that forgets a queue's progress, and starts it again at {@code offset}. */
    public static Mark restart(int topicId, int queue, long offset, int epoch) {
        return mark(topicId, queue, 0, offset, null).toBuilder().setEpoch(epoch).build();
    }

    void apply(Mark mark) {
        if (mark.hasEpoch()) {
            unsettled.clear();
            next = 0;
            epoch = mark.getEpoch();
        }
        long from = mark.getOffset();
        long to = from + mark.getCount();
        if (from > next) {
            unsettled.put(next, from, Standing.getDefaultInstance());
        } else if (from < next) {
            unsettled.remove(from, to);
        }
        next = Math.max(next, to);
        if (mark.hasStanding()) {
            unsettled.put(from, to, mark.getStanding());
        }
    }

    /** Gives the marks that rebuild this progress. */
    void describe(int topicId, int queue, Consumer<Mark> marks) {
        marks.accept(restart(topicId, queue, next, epoch));
        forEachUnsettled((from, to, standing) -> marks.accept(mark(topicId, queue, from, to, standing)));
    }
}
