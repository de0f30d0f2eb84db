package dev.furrow.broker.raft;

import static com.google.common.base.Preconditions.checkState;

import dev.furrow.broker.replica.Leadership;
import dev.furrow.broker.replica.Replication;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The CommitLog as Raft sees it: which index each uncommitted entry has, and how far it is committed. Every change to
 * the CommitLog passes through here, under this object's lock.
 *
 * <p>Invariants: {@code snapshot <= applied}, and nothing up to {@code applied} is ever cut. The entries after it are
 * those of {@code unapplied}, except while a catch-up is fetching.
 */
final class RaftedLog {
    private final CommitLog log;
    private final Path folder;
    private final NavigableMap<Long, EntryRef> unapplied;
    private final Replication.Listener listener;
    private final Object snapshotLock = new Object();

    private volatile Point applied;
    private volatile Point snapshot;
    private volatile @Nullable Leadership leadership;

    RaftedLog(
            CommitLog log,
            Path folder,
            Point snapshot,
            NavigableMap<Long, EntryRef> unapplied,
            Replication.Listener listener) {
        this.log = log;
        this.folder = folder;
        this.snapshot = snapshot;
        this.unapplied = unapplied;
        this.listener = listener;
        applied = snapshot;
    }

    Point applied() {
        return applied;
    }

    Point snapshot() {
        return snapshot;
    }

    synchronized void write(long index, ByteBuffer entry) throws IOException {
        trim();
        unapplied.put(index, log.append(entry));
    }

    /** Drops the entries from Raft index {@code index} on. */
    synchronized void truncate(long index) throws IOException {
        endLeadership();
        checkState(index > applied.index(), "truncation at index %s, which is committed: %s", index, applied);
        unapplied.tailMap(index, true).clear();
        trim();
    }

    /** Cuts what Raft has no index for: truncated entries, or those of a catch-up that was given up. */
    private void trim() throws IOException {
        EntryRef last =
                unapplied.isEmpty() ? applied.entry() : unapplied.lastEntry().getValue();
        if (!last.equals(log.last())) {
            log.truncateAfter(last);
        }
    }

    /** Notes that a Raft entry is committed. It points to {@code target}, or to nothing. */
    void apply(long term, long index, @Nullable EntryRef target) {
        Leadership current;
        synchronized (this) {
            if (index <= applied.index()) {
                return; // A catch-up has passed it.
            }
            EntryRef written = unapplied.remove(index);
            checkState(target == null || target.equals(written), "index %s is %s, not %s", index, written, target);
            applied = new Point(term, index, target == null ? applied.entry() : target);
            current = leadership;
        }
        if (current != null && current.term() != term) {
            current.end();
        }
        if (target != null) {
            listener.onCommit(target.end());
            if (current != null) {
                current.commit(target.end());
            }
        }
    }

    /** Starts a leadership after the last entry, unless one is running or something of an earlier one is unsettled. */
    synchronized void lead(long term, Function<EntryRef, Leadership> start) throws IOException {
        Leadership current = leadership;
        if ((current == null || current.isOver()) && applied.term() == term && unapplied.isEmpty()) {
            trim();
            Leadership next = start.apply(applied.entry());
            leadership = next;
            listener.onLead(next);
        }
    }

    void endLeadership() {
        Leadership current = leadership;
        if (current != null) {
            current.end();
        }
    }

    /** Takes a committed entry that follows {@code previous}. What it replaces cannot have been committed. */
    synchronized EntryRef adopt(EntryRef previous, ByteBuffer entry) throws IOException {
        EntryRef ref = Entry.ref(entry.slice());
        // An append that was on its way when the catch-up began may have trimmed it. Then the install fails.
        if (log.holds(ref) || previous.end() > log.end()) {
            return ref;
        }
        checkState(previous.end() >= applied.entry().end(), "%s contradicts the committed %s", ref, applied);
        if (log.end() > previous.end()) {
            log.truncateAfter(previous);
        }
        return log.append(entry);
    }

    /** Jumps to {@code point} if it lies ahead and its entries have been adopted, and says whether it did. */
    boolean install(Point point) throws IOException {
        synchronized (this) {
            if (point.index() <= applied.index() || !log.holds(point.entry())) {
                return false;
            }
            saveSnapshot(point);
            applied = point;
            unapplied.headMap(point.index(), true).clear();
            if (!unapplied.isEmpty() && !log.holds(unapplied.lastEntry().getValue())) {
                unapplied.clear();
            }
        }
        listener.onCommit(point.entry().end());
        return true;
    }

    /** Lets Ratis forget its entries up to {@code point}. */
    void saveSnapshot(Point point) throws IOException {
        synchronized (snapshotLock) {
            if (point.index() > snapshot.index()) {
                log.flush();
                point.saveAsSnapshot(folder);
                snapshot = point;
            }
        }
    }
}
