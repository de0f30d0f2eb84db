package dev.furrow.store.queue;

import com.google.common.collect.ImmutableRangeSet;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The state in a base, for tools that read a log without dispatching it. */
public final class BaseState {
    private final Checkpoint checkpoint;

    public BaseState(@Nullable Base base) throws IOException {
        checkpoint = base == null ? Checkpoint.empty() : Checkpoint.of(base);
    }

    public long timeMillis() {
        return checkpoint.timeMillis();
    }

    /** The bounds of the queues that have been used. They have no index. */
    public List<LogicalQueue> queues() {
        List<LogicalQueue> queues = new ArrayList<>();
        for (ByteBuffer in = checkpoint.queues().duplicate(); in.hasRemaining(); ) {
            queues.add(LogicalQueues.readBounds(new LogicalQueue(in.getInt(), in.getInt()), in));
        }
        return queues;
    }

    public ByteBuffer brokerState() {
        return checkpoint.brokerState().duplicate();
    }

    /** A base with this same state, which stands at {@code entry} and has freed {@code freed}. */
    public Base toBase(EntryRef entry, ImmutableRangeSet<Long> freed) {
        Checkpoint moved = new Checkpoint(entry, timeMillis(), freed, checkpoint.queues(), checkpoint.brokerState());
        return new Base(entry, freed, moved.encode());
    }
}
