package dev.furrow.broker.raft;

import com.google.protobuf.ByteString;
import dev.furrow.broker.v1.FetchResponse;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Flusher;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Fetches committed entries that Raft's log no longer reaches. Ratis is stopped meanwhile and starts again from the
 * result as from any snapshot. Its own way of installing one can leave a follower refusing every append if the leader
 * changes.
 */
final class CatchUp {
    private final Peers peers;
    private final String source;
    private final EntryRef from;
    private final FetchResponse first;
    /** Fixed by the first response, so that a busy leader is not chased for ever. */
    private final Point goal;

    private CatchUp(Peers peers, String source, EntryRef from, FetchResponse first) {
        this.peers = peers;
        this.source = source;
        this.from = from;
        this.first = first;
        goal = Point.of(first.getApplied());
    }

    /**
     * Asks {@code source} for what follows {@code applied}. Null if it has nothing, or if the jump would pass a change
     * of members that this broker has not heard of.
     */
    static @Nullable CatchUp plan(Peers peers, String source, Point applied, long configurationIndex) {
        FetchResponse first = peers.fetch(source, applied.entry());
        if (first == null
                || first.getApplied().getIndex() <= applied.index()
                || first.getConfigurationIndex() != configurationIndex) {
            return null;
        }
        return new CatchUp(peers, source, applied.entry(), first);
    }

    /** Returns the point up to which the log is then complete and flushed, or null if the source went away. */
    @Nullable
    Point run(CommitLog log, Flusher flusher) throws IOException {
        EntryRef last = from;
        for (FetchResponse response = first; response != null; response = peers.fetch(source, last)) {
            for (ByteString entry : response.getEntriesList()) {
                if (last.end() < goal.entry().end()) {
                    last = adopt(log, last, entry.asReadOnlyByteBuffer().slice());
                }
            }
            if (last.equals(goal.entry())) {
                log.flush();
                return goal;
            }
            if (response.getEntriesCount() == 0) {
                break;
            }
            flusher.requestIfBehind();
        }
        return null;
    }

    /** Cuts only what a committed entry contradicts. The rest may have been promised to a leader. */
    private static EntryRef adopt(CommitLog log, EntryRef previous, ByteBuffer entry) throws IOException {
        EntryRef ref = Entry.ref(entry);
        if (log.holds(ref)) {
            return ref;
        }
        if (!Entry.isIntact(entry, ref)) {
            throw new IOException("the entry at position " + previous.end() + " was damaged on its way");
        }
        if (log.end() > previous.end()) {
            log.truncateAfter(previous);
        }
        return log.append(entry);
    }
}
