package dev.furrow.broker.raft;

import dev.furrow.rpc.Address;
import dev.furrow.store.DamageException;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Segment;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppenderBase;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The leader's side of a {@link Lane} to one follower. It sends ahead without waiting for replies, as far as TCP lets
 * it. Ratis's own rules still decide what a follower accepts and what is committed.
 *
 * <p>Invariant: only the sending thread moves the follower's next index. The thread that reads replies reports what the
 * follower has, and leaves any going back to the sender.
 */
final class LaneAppender extends LogAppenderBase {
    private static final Logger LOG = LoggerFactory.getLogger(LaneAppender.class);
    private static final int CONNECT_MILLIS = 1000;
    /** A follower answers heartbeats at once, so one that is silent for this long is frozen or cut off. */
    private static final int SILENCE_MILLIS = 10_000;
    /** Well within the election timeout, so that a follower that has just returned calls no election. */
    private static final int RETRY_MILLIS = 100;

    private static final int ENTRIES_PER_REQUEST = 512;

    private final CommitLog log;
    private final Consumer<Throwable> onFault;
    /** Ratis's own signal is lost if it comes just before the wait. */
    private final Semaphore wakes = new Semaphore(0);

    private volatile long lastCallId;

    LaneAppender(
            RaftServer.Division server,
            LeaderState state,
            FollowerInfo follower,
            CommitLog log,
            Consumer<Throwable> onFault) {
        super(server, state, follower);
        this.log = log;
        this.onFault = onFault;
    }

    @Override
    public void notifyLogAppender() {
        wakes.release();
    }

    @Override
    public long getCallId() {
        return lastCallId + 1;
    }

    @Override
    public Comparator<Long> getCallIdComparator() {
        return Comparator.naturalOrder();
    }

    @Override
    public void run() throws InterruptedException {
        boolean reported = false;
        while (isRunning()) {
            try (SocketChannel socket = SocketChannel.open()) {
                Address address =
                        Lane.addressOf(Address.parse(getFollower().getPeer().getAddress()));
                socket.socket().connect(new InetSocketAddress(address.host(), address.port()), CONNECT_MILLIS);
                socket.socket().setSoTimeout(SILENCE_MILLIS);
                reported = false;
                new Connection(new Lane(
                                socket, Channels.newChannel(socket.socket().getInputStream())))
                        .serve();
            } catch (IOException e) {
                if (!reported && isRunning()) {
                    LOG.warn(
                            "Cannot replicate to {}: {}",
                            RaftNode.nameOf(getFollowerId().toString()),
                            e.toString());
                }
                reported = true;
            }
            getLeaderState().checkHealth(getFollower());
            TimeUnit.MILLISECONDS.sleep(RETRY_MILLIS);
        }
    }

    private final class Connection {
        private final Lane lane;
        /** By call id, the first index of each request with entries that is not known to have succeeded. */
        private final NavigableMap<Long, Long> unconfirmed = new ConcurrentSkipListMap<>();
        /** What the reading thread leaves to the sending one. */
        private final Queue<Runnable> corrections = new ConcurrentLinkedQueue<>();
        /** Refusals of earlier calls tell of a gap that has already been gone back for. */
        private long firstCurrentCallId;

        private volatile boolean broken;

        Connection(Lane lane) {
            this.lane = lane;
        }

        void serve() throws IOException, InterruptedException {
            Thread reader = new Thread(this::readReplies, "furrow-lane-replies");
            reader.setDaemon(true);
            reader.start();
            try {
                while (isRunning() && !broken) {
                    wakes.drainPermits();
                    for (Runnable correction; (correction = corrections.poll()) != null; ) {
                        correction.run();
                    }
                    sendOrWait();
                }
            } finally {
                lane.close();
                Map.Entry<Long, Long> oldest = unconfirmed.firstEntry();
                if (oldest != null) {
                    getFollower().setNextIndex(oldest.getValue());
                }
            }
        }

        private void sendOrWait() throws IOException, InterruptedException {
            TermIndex firstKept = shouldNotifyToInstallSnapshot();
            if (firstKept != null) {
                getFollower().updateLastRpcSendTime(false);
                lane.write(Lane.BEHIND, newInstallSnapshotNotificationRequest(firstKept), List.of());
                TimeUnit.MILLISECONDS.sleep(RETRY_MILLIS);
            } else if (shouldSendAppendEntries()) {
                sendAppend();
            } else if (corrections.isEmpty()) {
                var unused = wakes.tryAcquire(getHeartbeatWaitTimeMs(), TimeUnit.MILLISECONDS);
            }
        }

        /** Without entries it is a heartbeat, which still finds out if the follower lacks what came before. */
        private void sendAppend() throws IOException {
            long first = getFollower().getNextIndex();
            TermIndex previous = getPrevious(first);
            List<LogEntryProto> entries = new ArrayList<>();
            List<Lane.Stored> data = new ArrayList<>();
            List<Segment> pinned = new ArrayList<>();
            try {
                long end = Math.min(getRaftLog().getNextIndex(), first + ENTRIES_PER_REQUEST);
                long bytes = 0;
                for (long index = first; index < end && bytes < Lane.REQUEST_BYTES; index++) {
                    LogEntryProto entry = getRaftLog().get(index);
                    // Raft's safety rests on the follower's check of what comes before.
                    if (entry == null
                            || (previous == null && first > RaftLog.LEAST_VALID_LOG_INDEX && !followsSnapshot(first))) {
                        throw new IOException("Raft's entry " + index + " has been purged or replaced");
                    }
                    entries.add(entry);
                    EntryRef target = Point.target(entry);
                    if (target != null) {
                        data.add(read(entry, target, pinned));
                        bytes += target.length();
                    }
                }
                // Until now this broker led, so none of the above came from another leader.
                if (!isRunning()) {
                    return;
                }
                long callId = nextCallId();
                if (!entries.isEmpty()) {
                    unconfirmed.put(callId, first);
                    getFollower().setNextIndex(first + entries.size());
                }
                resetHeartbeatTrigger();
                getFollower().updateLastRpcSendTime(entries.isEmpty());
                lane.write(
                        Lane.APPEND,
                        getLeaderState().newAppendEntriesRequestProto(getFollower(), entries, previous, callId),
                        data);
            } finally {
                pinned.forEach(Segment::close);
            }
        }

        private boolean followsSnapshot(long index) {
            return index == getFollower().getSnapshotIndex() + 1;
        }

        /** A former leader's mapping may be overwritten under the socket, so the follower checks what arrives. */
        private Lane.Stored read(LogEntryProto entry, EntryRef target, List<Segment> pinned) throws IOException {
            Segment segment = log.pin(target.position());
            pinned.add(segment);
            try {
                return new Lane.Stored(log.entry(target, segment), segment.file(), segment.index(target.position()));
            } catch (DamageException e) {
                if (isRunning() && getRaftLog().contains(TermIndex.valueOf(entry))) {
                    onFault.accept(e);
                }
                throw e;
            }
        }

        private void readReplies() {
            try {
                while (true) {
                    Lane.Frame frame = lane.read();
                    getFollower().updateLastRpcResponseTime();
                    if (frame.kind() == Lane.APPEND) {
                        onReply(AppendEntriesReplyProto.parseFrom(frame.message()));
                    } else {
                        onReply(InstallSnapshotReplyProto.parseFrom(frame.message()));
                    }
                }
            } catch (IOException e) {
                LOG.debug("The lane to {} has ended", getFollowerId(), e);
            } finally {
                broken = true;
                lane.shutDown();
                notifyLogAppender();
            }
        }

        private void onReply(AppendEntriesReplyProto reply) {
            long callId = reply.getServerReply().getCallId();
            switch (reply.getResult()) {
                case SUCCESS -> {
                    getLeaderState().onFollowerCommitIndex(getFollower(), reply.getFollowerCommit());
                    if (unconfirmed.remove(callId) != null && getFollower().updateMatchIndex(reply.getMatchIndex())) {
                        getLeaderState().onFollowerSuccessAppendEntries(getFollower());
                    }
                }
                case INCONSISTENCY -> correct(() -> goBack(callId, reply.getNextIndex()));
                default -> onFollowerTerm(reply.getTerm());
            }
            getLeaderState().onAppendEntriesReply(LaneAppender.this, reply);
        }

        private void goBack(long callId, long wantedIndex) {
            if (callId >= firstCurrentCallId) {
                unconfirmed.tailMap(callId, true).clear();
                jumpTo(wantedIndex);
            }
        }

        private void onReply(InstallSnapshotReplyProto reply) {
            switch (reply.getResult()) {
                case NOT_LEADER -> onFollowerTerm(reply.getTerm());
                case ALREADY_INSTALLED ->
                    correct(() -> {
                        if (shouldNotifyToInstallSnapshot() != null) {
                            getFollower().setSnapshotIndex(reply.getSnapshotIndex());
                            getFollower().setAttemptedToInstallSnapshot();
                            jumpTo(reply.getSnapshotIndex() + 1);
                        }
                    });
                case SNAPSHOT_UNAVAILABLE -> getFollower().setAttemptedToInstallSnapshot();
                default -> {} // It is told again.
            }
        }

        private void jumpTo(long index) {
            firstCurrentCallId = getCallId();
            getFollower().setNextIndex(Math.min(index, getRaftLog().getNextIndex()));
        }

        private void correct(Runnable correction) {
            corrections.add(correction);
            notifyLogAppender();
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // Only the sending thread writes it.
        private long nextCallId() {
            return ++lastCallId;
        }
    }
}
