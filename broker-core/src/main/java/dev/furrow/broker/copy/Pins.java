package dev.furrow.broker.copy;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Segment;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the segments that a fetch has yet to send from being freed, so that a copy reaches its goal however fast
 * retention moves. It gives them up after a time, or when the disk is full. A fetch may then find one freed and fail,
 * and the next goes on from there under a newer base.
 */
final class Pins implements AutoCloseable {
    private static final long HOLD_NANOS = TimeUnit.MINUTES.toNanos(10);
    /** Each is a mapping. A longer copy pins its last ones, and so comes within this many of its goal. */
    private static final int MAX_AHEAD = 1024;

    private final CommitLog log;
    private final long startNanos = System.nanoTime();
    private final Deque<Segment> ahead = new ArrayDeque<>();
    private @Nullable Segment current;

    Pins(CommitLog log, ImmutableRangeSet<Long> freed, long from, EntryRef goal) throws IOException {
        this.log = log;
        if (from >= goal.end()) {
            return;
        }
        ImmutableRangeSet<Long> wanted = freed.complement().subRangeSet(Range.closedOpen(from, goal.end()));
        try {
            ahead.add(log.pin(goal.position()));
            for (Range<Long> segment : Lists.reverse(log.sealedSegments())) {
                if (ahead.size() < MAX_AHEAD && wanted.intersects(segment) && !segment.contains(goal.position())) {
                    ahead.addFirst(log.pin(wanted.subRangeSet(segment).span().lowerEndpoint()));
                }
            }
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The segment that holds {@code position}. It lets go of the one before. */
    Segment moveTo(long position) throws IOException {
        Segment segment = current;
        if (segment == null || !segment.holds(position)) {
            Segment passed = segment;
            segment = !ahead.isEmpty() && ahead.getFirst().holds(position) ? ahead.removeFirst() : log.pin(position);
            current = segment;
            if (passed != null) {
                passed.close();
            }
        }
        if (log.isFull() || System.nanoTime() - startNanos > HOLD_NANOS) {
            releaseAhead();
        }
        return segment;
    }

    private void releaseAhead() {
        ahead.forEach(Segment::close);
        ahead.clear();
    }

    @Override
    public void close() {
        releaseAhead();
        if (current != null) {
            current.close();
        }
    }
}
