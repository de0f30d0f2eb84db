package dev.furrow.client.consume;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a listener has of one queue, in a group that is ordered by queue. The settler's monitor guards it.
 *
 * <p>Invariants: at most one of its works is out, in the inbox or with a handler. A message starts only once the one
 * before it is acked, or lets it. After one that is not, the rest of that lease goes back, also what is yet to arrive.
 */
final class Turn {
    private final ShardFeed feed;
    private final Deque<Work> works = new ArrayDeque<>();
    private boolean out;
    /** That of the latest slice. */
    private long lease;

    private boolean cut;
    private boolean moved;
    /** Holds the message whose handler has ended with no ack so far. */
    private @Nullable LeasedSlice awaited;

    private int awaitedIndex;

    Turn(ShardFeed feed) {
        this.feed = feed;
    }

    /** Whether a slice of {@code arriving} may be handled. */
    boolean admits(long arriving) {
        if (arriving != lease) {
            lease = arriving;
            cut = false;
            moved = true;
        }
        return !cut;
    }

    /** A message of the latest lease has gone back, so none after it may be handled. */
    void cut() {
        cut = true;
    }

    void add(Work work) {
        works.addLast(work);
        advance();
    }

    /** A handler has ended. Says whether the next message may start. */
    boolean handled(LeasedSlice slice, int index, boolean letsNextStart) {
        moved = true;
        if (slice.isAcked(index) || (letsNextStart && !slice.settled.get(index))) {
            return true;
        }
        awaited = slice;
        awaitedIndex = index;
        slice.watcher = this::advance;
        return false;
    }

    /** The handler that had its work has put it down. */
    void returned() {
        out = false;
        feed.turnReturned();
        advance();
    }

    /** Gives back every message of a lease that has not been started. */
    void breakOff(long broken) {
        cut |= broken == lease;
        for (Work work : works) {
            if (work.slice.slice.getLease() == broken) {
                feed.giveBack(work);
            }
        }
    }

    /**
     * Called now and then. A queue that has not moved since gives back what waits, which would otherwise use up the
     * credit of the others. Says whether it can be forgotten.
     */
    boolean review() {
        if (!moved && works.stream().anyMatch(work -> work.unclaimed() > 0)) {
            cut = true;
            List.copyOf(works).forEach(feed::giveBack);
        }
        moved = false;
        return works.isEmpty() && awaited == null && !cut;
    }

    private void advance() {
        if (out) {
            return;
        }
        LeasedSlice slice = awaited;
        if (slice != null) {
            if (!slice.settled.get(awaitedIndex) && !slice.lost) {
                return;
            }
            awaited = null;
            if (!slice.isAcked(awaitedIndex)) {
                breakOff(slice.slice.getLease());
            }
        }
        while (!works.isEmpty() && works.getFirst().unclaimed() == 0) {
            works.removeFirst();
        }
        if (!works.isEmpty()) {
            out = true;
            feed.turnDue(works.getFirst());
        }
    }
}
