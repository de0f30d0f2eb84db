package dev.furrow.broker.raft;

import java.io.IOException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Requests to free a part of the log. Each waits for a snapshot past it, and for the followers that are alive, which
 * would otherwise have to fetch the log. One thread serves them.
 */
final class Releases {
    /** A slow follower must not keep space from returning. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    /** @param index a Raft index at or past the position */
    private record Release(long position, long index, long deadlineNanos, CompletableFuture<Void> done) {}

    private final Queue<Release> waiting = new ConcurrentLinkedQueue<>();

    CompletableFuture<Void> add(long position, long appliedIndex, long nowNanos) {
        Release release = new Release(position, appliedIndex, nowNanos + PATIENCE.toNanos(), new CompletableFuture<>());
        waiting.add(release);
        return release.done;
    }

    /** Returns whether one is still waiting. */
    boolean serve(RaftedLog rafted, Followers followers, long nowNanos) throws IOException {
        for (Release next; (next = waiting.peek()) != null; waiting.remove()) {
            boolean due = followers.allLiveHave(next.index) || nowNanos - next.deadlineNanos >= 0;
            if (!due || !rafted.snapshotPast(next.position)) {
                return true;
            }
            next.done.complete(null);
        }
        return false;
    }
}
