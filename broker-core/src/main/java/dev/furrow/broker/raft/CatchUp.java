package dev.furrow.broker.raft;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.api.ApiException;
import dev.furrow.broker.copy.Copy;
import dev.furrow.broker.copy.Source;
import dev.furrow.broker.v1.Goal;
import dev.furrow.broker.v1.Match;
import dev.furrow.broker.v1.Offer;
import dev.furrow.rpc.Address;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Flusher;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fetches committed entries that Raft's log no longer reaches. Ratis is stopped meanwhile and starts again from the
 * result as from any snapshot. Its own way of installing one can leave a follower refusing every append if the leader
 * changes.
 */
final class CatchUp implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CatchUp.class);
    /** When no peer gives anything for this long, this broker's vote may be what they lack. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private static final Duration PAUSE = Duration.ofMillis(100);

    /** @param after an entry of this log that is known to be committed */
    record Plan(String leader, EntryRef after, Point applied, Offer offer) {}

    private final Map<String, Source> sources = new HashMap<>();
    private final CommitLog log;
    private final Flusher flusher;
    private final Path folder;
    private final CountDownLatch closed = new CountDownLatch(1);

    CatchUp(Map<String, Address> peers, CommitLog log, Flusher flusher, Path folder) {
        peers.forEach((name, address) -> sources.put(name, new Source(address)));
        this.log = log;
        this.flusher = flusher;
        this.folder = folder;
    }

    /**
     * Null if the leader has nothing after {@code applied}, or if the jump would pass a change of members that this
     * broker has not heard of.
     */
    @Nullable
    Plan plan(String leader, Point applied, long configurationIndex) {
        Source source = sources.get(leader);
        if (source == null) {
            return null;
        }
        try {
            EntryRef last = log.last();
            Offer offer = source.describe(last);
            Goal goal = offer.getGoal();
            if (goal.getPoint().getIndex() <= applied.index() || goal.getConfigurationIndex() != configurationIndex) {
                return null;
            }
            return new Plan(leader, offer.getMatch() == Match.SAME ? last : applied.entry(), applied, offer);
        } catch (ApiException e) {
            LOG.info("Cannot yet fetch the log from {}: {}", leader, e.getMessage());
            return null;
        }
    }

    /** Makes the goal the snapshot, unless every peer fails. Ratis must be stopped. */
    void run(Plan plan) throws IOException {
        LOG.info("Fetching the log from {}, after position {}", plan.leader, plan.after.end());
        Offer reached = fetch(plan.leader, new Copy(new Graft(log, flusher, plan), plan.after));
        if (reached != null) {
            log.flush();
            Point goal = Point.of(reached.getGoal().getPoint());
            if (goal.index() > Point.loadSnapshot(folder).index()) {
                goal.saveAsSnapshot(folder);
            }
        }
    }

    /** Tries the leader and then the others, for as long as any of them gives something. */
    private @Nullable Offer fetch(String leader, Copy copy) throws IOException {
        List<String> names = new ArrayList<>(sources.keySet());
        names.sort(Comparator.comparing(name -> !name.equals(leader)));
        Map<String, String> troubles = new TreeMap<>();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        do {
            for (String name : names) {
                EntryRef before = copy.last();
                try {
                    return copy.fetchFrom(requireNonNull(sources.get(name)));
                } catch (ApiException e) {
                    troubles.put(name, e.failure().getMessage());
                }
                if (!copy.last().equals(before)) {
                    deadline = System.nanoTime() + PATIENCE.toNanos();
                }
            }
        } while (System.nanoTime() - deadline < 0 && !Uninterruptibles.awaitUninterruptibly(closed, PAUSE));
        LOG.info("Gave up fetching the log for now: {}", troubles);
        return null;
    }

    /** May be called by any thread, and ends a catch-up in progress. */
    @Override
    public void close() {
        closed.countDown();
        sources.values().forEach(Source::close);
    }
}
