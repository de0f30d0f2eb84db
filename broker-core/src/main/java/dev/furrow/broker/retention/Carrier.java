package dev.furrow.broker.retention;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Range;
import dev.furrow.broker.dispatch.Leader;
import dev.furrow.broker.lead.Context;
import dev.furrow.broker.read.Parcel;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.store.log.QueuedBatch;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Appends again the tenants of a stretch that are still needed. It blocks, so it is for the janitor's thread. */
final class Carrier {
    private static final int TENANTS_PER_STEP = 4096;
    private static final int STEP_BYTES = 1 << 20;

    private final Leader leader;

    /** The dispatcher takes from it while this thread waits. */
    private final Deque<Tenant> tenants = new ArrayDeque<>();

    private final boolean copies;
    private long neededBytes;

    private Carrier(Leader leader, boolean copies) {
        this.leader = leader;
        this.copies = copies;
    }

    /** The exact bytes that {@link #carry} would write now. */
    static long weigh(Leader leader, CommitLog log, Range<Long> stretch) throws IOException {
        return new Carrier(leader, false).walk(log, stretch);
    }

    /** When it returns, the copies are committed and nothing in the stretch is needed. */
    static long carry(Leader leader, CommitLog log, Range<Long> stretch) throws IOException {
        return new Carrier(leader, true).walk(log, stretch);
    }

    private long walk(CommitLog log, Range<Long> stretch) throws IOException {
        log.walk(stretch.lowerEndpoint(), stretch.upperEndpoint(), entry -> {
            Tenant.forEach(entry, tenants::add);
            stepWhileMoreThan(TENANTS_PER_STEP);
            return true;
        });
        stepWhileMoreThan(0);
        return neededBytes;
    }

    private void stepWhileMoreThan(int left) {
        while (tenants.size() > left) {
            leader.submit(duties -> step(duties.context())).join();
        }
    }

    private CompletableFuture<List<Tenant>> step(Context context) throws IOException {
        Needs needs = new Needs(context);
        Parcel parcel = new Parcel(Long.MAX_VALUE, STEP_BYTES);
        List<Tenant> needed = new ArrayList<>();
        for (int i = 0; i < TENANTS_PER_STEP && !tenants.isEmpty() && !parcel.isFull(); i++) {
            Tenant tenant = tenants.remove();
            if (needs.isNeeded(tenant)) {
                needed.add(tenant);
                neededBytes += tenant.bytes();
                if (tenant instanceof Tenant.Messages it) {
                    parcel.add(Parcel.Piece.whole(it.topicId(), it.queue(), it.item()));
                } else if (tenant instanceof Tenant.Held it) {
                    parcel.add(Parcel.Piece.whole(it.topicId(), it.queue(), it.item()));
                }
            }
        }
        if (needed.isEmpty() || !copies) {
            return completedFuture(needed);
        }
        return context.courier()
                .copy(parcel)
                .thenCompose(batches -> context.sequencer().submit((view, entry) -> {
                    Iterator<QueuedBatch> next = batches.iterator();
                    needed.forEach(tenant -> append(tenant, next, entry));
                    return needed;
                }));
    }

    /** A copy of what has ended meanwhile is passed over when it is dispatched. */
    private static void append(Tenant tenant, Iterator<QueuedBatch> batches, EntryDraft entry) {
        if (tenant instanceof Tenant.Messages it) {
            entry.addCarried(batches.next(), it.item().offset(), it.item().timeMillis());
        } else if (tenant instanceof Tenant.Held it) {
            entry.addHeld(batches.next(), it.item().offset(), it.dueMillis());
        } else if (tenant instanceof Tenant.Lapsing it) {
            entry.addControl(it.record().toByteArray());
        }
    }
}
