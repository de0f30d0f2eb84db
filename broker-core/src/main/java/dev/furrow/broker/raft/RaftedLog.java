package dev.furrow.broker.raft;

import static com.google.common.base.Preconditions.checkState;

import com.google.protobuf.ByteString;
import dev.furrow.broker.replica.Leadership;
import dev.furrow.broker.replica.Replication;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.function.Function;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.jspecify.annotations.Nullable;

/**
 * The CommitLog as Raft sees it: which index each uncommitted entry has, and how far it is committed. It lives for one
 * run of Ratis, in which every change to the CommitLog passes through here, under this object's lock.
 *
 * <p>Invariants: {@code snapshot <= applied}, and nothing up to {@code applied} is ever cut. The entries after it are
 * those of {@code unapplied}.
 */
final class RaftedLog implements AutoCloseable {
    private final CommitLog log;
    private final Path folder;
    private final NavigableMap<Long, EntryRef> unapplied;
    private final Votes votes;
    private final PromiseMark promised;
    private final Replication.Listener listener;
    private final Object snapshotLock = new Object();

    /** Guarded by {@code snapshotLock}. */
    private boolean closed;

    private volatile Point applied;
    private volatile Point snapshot;
    private volatile @Nullable Leadership leadership;

    RaftedLog(
            CommitLog log,
            Path folder,
            Point snapshot,
            NavigableMap<Long, EntryRef> unapplied,
            Votes votes,
            PromiseMark promised,
            Replication.Listener listener) {
        this.votes = votes;
        this.promised = promised;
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

    Votes votes() {
        return votes;
    }

    /** Notes that the leader is about to be told of {@code entry}. */
    void promise(EntryRef entry) {
        promised.set(entry);
    }

    synchronized void write(long index, ByteBuffer entry) throws IOException {
        unapplied.put(index, log.append(entry));
    }

    /** Drops the entries from Raft index {@code index} on. */
    synchronized void truncate(long index) throws IOException {
        endLeadership();
        checkState(index > applied.index(), "truncation at index %s, which is committed: %s", index, applied);
        unapplied.tailMap(index, true).clear();
        log.truncateAfter(
                unapplied.isEmpty() ? applied.entry() : unapplied.lastEntry().getValue());
    }

    /** Notes that a Raft entry is committed. It points to a CommitLog entry, or names the members. */
    void apply(LogEntryProto entry) {
        long term = entry.getTerm();
        long index = entry.getIndex();
        EntryRef target = Point.target(entry);
        Leadership current;
        synchronized (this) {
            EntryRef written = unapplied.remove(index);
            checkState(target == null || target.equals(written), "index %s is %s, not %s", index, written, target);
            applied = new Point(
                    term,
                    index,
                    target == null ? applied.entry() : target,
                    entry.hasConfigurationEntry() ? ByteString.copyFrom(entry.toByteArray()) : applied.configuration());
            current = leadership;
        }
        if (current != null && current.term() != term) {
            current.end();
        }
        if (target != null) {
            if (current != null && current.term() == term) {
                promise(target);
            }
            listener.onCommit(target.end());
            if (current != null) {
                current.commit(target.end());
            }
        }
    }

    /** Starts a leadership after the last entry, unless one is running or something of an earlier one is unsettled. */
    synchronized void lead(long term, Function<EntryRef, Leadership> start) {
        Leadership current = leadership;
        if ((current == null || current.isOver()) && applied.term() == term && unapplied.isEmpty()) {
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

    /** Moves the snapshot past {@code position} if that is applied, and says whether it is. */
    boolean snapshotPast(long position) throws IOException {
        if (snapshot.entry().end() < position && position <= applied.entry().end()) {
            saveSnapshot();
        }
        return position <= snapshot.entry().end();
    }

    /** Lets Ratis forget its entries up to the applied one, and returns that one's index. */
    long saveSnapshot() throws IOException {
        synchronized (snapshotLock) {
            Point point = applied;
            if (!closed) {
                log.flush();
                point.saveAsSnapshot(folder);
                snapshot = point;
            }
            return snapshot.index();
        }
    }

    /** Once Ratis has stopped: leaves the snapshot to whatever comes next. */
    @Override
    public void close() {
        synchronized (snapshotLock) {
            closed = true;
        }
    }
}
