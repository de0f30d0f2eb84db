package dev.furrow.client.consume;

import dev.furrow.client.read.StoredSlice;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Verdict;
import java.util.BitSet;

/** A slice under lease, and what has become of each of its messages. Its settler's monitor guards that state. */
final class LeasedSlice extends StoredSlice {
    final Settler settler;
    final BitSet settled;
    /** The acks that the settler's open round will carry. */
    final BitSet unsentAcks;

    int unsettled;
    /** Whether the settler renews its lease. */
    boolean held;
    /** Whether the lease has been running since before the settler last renewed. */
    boolean aged;

    LeasedSlice(Settler settler, Slice slice) {
        super(settler.subscription.topicOf(slice), slice);
        this.settler = settler;
        unsettled = slice.getCount();
        settled = new BitSet(unsettled);
        unsentAcks = new BitSet(unsettled);
    }

    int count() {
        return slice.getCount();
    }

    /** What it takes of a stream's credit. */
    int bytes() {
        return slice.getBatch().size();
    }

    Settlement.Builder settlement(int from, int to, Verdict verdict) {
        return Settlement.newBuilder()
                .setTopicId(slice.getTopicId())
                .setQueue(slice.getQueue())
                .setOffset(slice.getOffset() + from)
                .setCount(to - from)
                .setLease(slice.getLease())
                .setVerdict(verdict);
    }
}
