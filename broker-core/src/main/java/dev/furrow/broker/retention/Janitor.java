package dev.furrow.broker.retention;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.Sets;
import dev.furrow.api.ApiException;
import dev.furrow.broker.dispatch.Leader;
import dev.furrow.broker.state.Clock;
import dev.furrow.broker.v1.Census;
import dev.furrow.store.Loop;
import dev.furrow.store.Pacer;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.FreedException;
import dev.furrow.store.queue.Dispatch;
import dev.furrow.store.queue.Notes;
import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The thread that gives space back. On every replica it takes the census of each stretch while that is still in memory,
 * and frees what the base lets go. On the leader it also has queues trimmed and the log swept.
 *
 * <p>A stretch is a part of a full segment that is dispatched and not freed.
 */
public final class Janitor implements AutoCloseable {
    private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** Looking takes at most this share of the time, however many queues and segments there are. */
    private static final int PAUSE_FACTOR = 10;

    /** After a rebuild there may be hours of reading to do, and a round that long would pass for a stall. */
    private static final long WORK_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Keys and outcomes lapse without an entry. */
    private static final long IDLE_SWEEP_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** What it needs of the broker around it. */
    public interface Host {
        @Nullable
        Leader leader();

        boolean isFull();

        /** Completes once neither a running read nor replication needs what is freed before {@code position}. */
        CompletableFuture<?> release(long position);
    }

    private final CommitLog log;
    private final Dispatch dispatch;
    private final Notes notes;
    private final Set<Range<Long>> counted;
    private final Clock clock;
    private final Host host;
    private final Sweep sweep;
    private final Loop loop;
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    private ImmutableRangeSet<Long> released;
    private @Nullable Leader sweeper;
    private long sweptPosition;
    private int sweptStretches;
    private long sweptNanos;
    private long restEndNanos = System.nanoTime();

    public Janitor(CommitLog log, Dispatch dispatch, Clock clock, Host host, Consumer<Throwable> onFault)
            throws IOException {
        this.log = log;
        this.dispatch = dispatch;
        this.clock = clock;
        this.host = host;
        notes = dispatch.notes();
        counted = notes.stretches();
        released = log.freed();
        sweep = new Sweep(log, clock);
        loop = Loop.background("furrow-janitor", this::round, onFault);
    }

    public void start() {
        loop.start();
    }

    /** A base has been saved, or the log has grown by much. */
    public void wake() {
        loop.wake();
    }

    private long round() throws IOException {
        boolean behind = false;
        try {
            free();
            Set<Range<Long>> stretches = stretches();
            BooleanSupplier hasTime = timeLimit();
            for (Iterator<Range<Long>> each = stretches.iterator(); each.hasNext(); ) {
                Range<Long> stretch = each.next();
                if (!counted.contains(stretch)) {
                    if (hasTime.getAsBoolean()) {
                        count(stretch);
                    } else {
                        each.remove();
                        behind = true;
                    }
                }
            }
            Leader leader = host.leader();
            if (leader != null && System.nanoTime() - restEndNanos >= 0) {
                // A census earns no pause: the longer one waits, the likelier its stretch has left the memory.
                long before = sweep.spentNanos();
                behind |= trim(leader);
                sweep(leader, stretches);
                restEndNanos = System.nanoTime() + (behind ? 0 : PAUSE_FACTOR * (sweep.spentNanos() - before));
            }
        } catch (FreedException | CancellationException e) {
            // A catch-up has brought a later base, or the broker is closing.
        } catch (CompletionException e) {
            if (!(e.getCause() instanceof ApiException)) { // The end of a leadership is no fault.
                throw e;
            }
        }
        return behind ? 0 : Math.max(ROUND_NANOS, restEndNanos - System.nanoTime());
    }

    private BooleanSupplier timeLimit() {
        long start = clock.nanos();
        return () -> clock.nanos() - start < WORK_NANOS;
    }

    private void free() throws IOException {
        ImmutableRangeSet<Long> freed = log.freed();
        if (!freed.equals(released)) {
            long before = freed.span().upperEndpoint();
            CompletableFuture.anyOf(host.release(before), closed).join();
            checkOpen();
            log.freeSegments(before);
            released = freed;
        }
    }

    /** Says whether there is more to trim. */
    private boolean trim(Leader leader) {
        BooleanSupplier hasTime = timeLimit();
        boolean more;
        do {
            more = leader.submit(duties -> duties.leases().trimmer().step()).join();
        } while (more && hasTime.getAsBoolean());
        return more;
    }

    private void sweep(Leader leader, Set<Range<Long>> stretches) throws IOException {
        long position = dispatch.position();
        if (!leader.equals(sweeper)
                || position != sweptPosition
                || stretches.size() != sweptStretches
                || sweep.isWaiting()
                || clock.nanos() - sweptNanos >= IDLE_SWEEP_NANOS) {
            sweep.run(leader, stretches, stretch -> Census.parseFrom(notes.get(stretch)), host.isFull(), timeLimit());
            sweeper = leader;
            sweptPosition = position;
            sweptStretches = stretches.size();
            sweptNanos = clock.nanos();
        }
    }

    /** In order of position. */
    private Set<Range<Long>> stretches() throws IOException {
        long dispatched = dispatch.position();
        RangeSet<Long> kept = dispatch.freed().complement();
        Set<Range<Long>> stretches = new LinkedHashSet<>();
        for (Range<Long> segment : log.sealedSegments()) {
            if (segment.upperEndpoint() <= dispatched) {
                stretches.addAll(kept.subRangeSet(segment).asRanges());
            }
        }
        for (Range<Long> gone : Sets.difference(counted, stretches).immutableCopy()) {
            notes.delete(gone);
            counted.remove(gone);
        }
        return stretches;
    }

    private void count(Range<Long> stretch) throws IOException {
        CensusTaker taker = new CensusTaker();
        Pacer pacer = new Pacer();
        log.walk(stretch.lowerEndpoint(), stretch.upperEndpoint(), entry -> {
            checkOpen();
            Tenant.forEach(entry, taker::add);
            pacer.step();
            return true;
        });
        notes.put(stretch, taker.census().toByteArray());
        counted.add(stretch);
    }

    private void checkOpen() {
        loop.answerProbes();
        if (closed.isDone()) {
            throw new CancellationException();
        }
    }

    /** The leadership must have ended, or this may wait for a commit. */
    @Override
    public void close() {
        closed.complete(null);
        loop.close();
    }
}
