package dev.furrow.broker.raft;

import dev.furrow.api.ApiException;
import dev.furrow.broker.v1.Behind;
import dev.furrow.broker.v1.Presence;
import dev.furrow.broker.v1.RaftPoint;
import dev.furrow.broker.v1.Reached;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Conduit;
import dev.furrow.rpc.Region;
import dev.furrow.store.DamageException;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.FreedException;
import dev.furrow.store.log.Segment;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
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
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppenderBase;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.jspecify.annotations.Nullable;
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
    private final LaneRpc.Source source;
    /** Ratis's own signal is lost if it comes just before the wait. */
    private final Semaphore wakes = new Semaphore(0);

    private volatile long lastCallId;

    /** Entries before this index were under way when a lane broke, perhaps because the follower found one damaged. */
    private long suspectEnd;

    LaneAppender(RaftServer.Division server, LeaderState state, FollowerInfo follower, LaneRpc.Source source) {
        super(server, state, follower);
        this.source = source;
        log = source.log();
        // Ratis lets a new member vote only after it has been offered a snapshot. Here it fetches its own.
        follower.setAttemptedToInstallSnapshot();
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
                Address address = findLane();
                socket.socket().connect(new InetSocketAddress(address.host(), address.port()), CONNECT_MILLIS);
                socket.socket().setSoTimeout(SILENCE_MILLIS);
                // Only this view of the socket times out.
                ReadableByteChannel in = Channels.newChannel(socket.socket().getInputStream());
                try (Lane lane = new Lane(
                        socket, Conduit.calling(socket, in, source.peers().credentials(), address))) {
                    lane.open();
                    reported = false;
                    new Connection(lane).serve();
                }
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

    private Address findLane() throws IOException {
        String name = RaftNode.nameOf(getFollowerId().toString());
        try {
            Presence presence = source.peers().greet(name);
            if (presence.getLanePort() == 0
                    || !RollCall.peerId(presence).equals(getFollowerId().toString())) {
                throw new IOException("it takes no entries just now");
            }
            return new Address(source.peers().address(name).host(), presence.getLanePort());
        } catch (ApiException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private final class Connection implements Followers.Follower {
        private final Lane lane;
        /** By call id, the first index of each request with entries that is not known to have succeeded. */
        private final NavigableMap<Long, Long> unconfirmed = new ConcurrentSkipListMap<>();
        /** What the reading thread leaves to the sending one. */
        private final Queue<Runnable> corrections = new ConcurrentLinkedQueue<>();
        /** Refusals of earlier calls tell of a gap that has already been gone back for. */
        private long firstCurrentCallId;

        /** What the follower has said that it has applied, which this broker's log may no longer name. */
        private @Nullable TermIndex reached;

        private volatile boolean broken;
        private volatile boolean inStep;
        private volatile boolean full;

        Connection(Lane lane) {
            this.lane = lane;
        }

        @Override
        public String peerId() {
            return getFollowerId().toString();
        }

        @Override
        public boolean isLive() {
            return inStep
                    && getFollower().getLastRpcResponseTime().elapsedTimeMs()
                            < getServer().properties().maxRpcTimeoutMs();
        }

        @Override
        public long matchIndex() {
            return getFollower().getMatchIndex();
        }

        @Override
        public boolean isFull() {
            return full;
        }

        void serve() throws IOException, InterruptedException {
            Thread reader = new Thread(this::readReplies, "furrow-lane-replies");
            reader.setDaemon(true);
            reader.start();
            source.followers().add(this);
            triggerHeartbeat();
            try {
                while (isRunning() && !broken) {
                    wakes.drainPermits();
                    for (Runnable correction; (correction = corrections.poll()) != null; ) {
                        correction.run();
                    }
                    sendOrWait();
                }
            } finally {
                source.followers().remove(this);
                lane.close();
                Map.Entry<Long, Long> oldest = unconfirmed.firstEntry();
                if (oldest != null) {
                    suspectEnd = Math.max(suspectEnd, getFollower().getNextIndex());
                    getFollower().setNextIndex(oldest.getValue());
                }
            }
        }

        private void sendOrWait() throws IOException, InterruptedException {
            if (shouldSendAppendEntries()) {
                sendAppend();
            } else if (corrections.isEmpty()) {
                var unused = wakes.tryAcquire(getHeartbeatWaitTimeMs(), TimeUnit.MILLISECONDS);
            }
        }

        /** Without entries it is a heartbeat, which still finds out if the follower lacks what came before. */
        private void sendAppend() throws IOException, InterruptedException {
            long first = getFollower().getNextIndex();
            TermIndex previous = reached != null && reached.getIndex() == first - 1 ? reached : getPrevious(first);
            // Raft's safety rests on the follower's check of what comes before.
            if (previous == null && first > RaftLog.LEAST_VALID_LOG_INDEX) {
                sendBehind(first - 1);
                return;
            }
            List<LogEntryProto> entries = new ArrayList<>();
            List<Region> data = new ArrayList<>();
            List<Segment> pinned = new ArrayList<>();
            try {
                long end = Math.min(getRaftLog().getNextIndex(), first + ENTRIES_PER_REQUEST);
                long bytes = 0;
                for (long index = first; index < end && bytes < Lane.REQUEST_BYTES; index++) {
                    LogEntryProto entry = getRaftLog().get(index);
                    EntryRef target = entry == null ? null : Point.target(entry);
                    if (entry == null || (target != null && !read(entry, target, data, pinned))) {
                        break;
                    }
                    entries.add(entry);
                    bytes += target == null ? 0 : target.length();
                }
                if (entries.isEmpty() && first < end) {
                    sendBehind(first);
                    return;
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
                        getLeaderState()
                                .newAppendEntriesRequestProto(getFollower(), entries, previous, callId)
                                .toByteArray(),
                        data);
            } finally {
                pinned.forEach(Segment::close);
            }
        }

        /** Has the follower fetch the log, unless it has applied {@code index}, which is purged or freed here. */
        private void sendBehind(long index) throws IOException, InterruptedException {
            inStep = false;
            getFollower().updateLastRpcSendTime(false);
            Behind behind = Behind.newBuilder()
                    .setLeaderId(getServer().getId().toString())
                    .setFollowerId(peerId())
                    .setIndex(index)
                    .build();
            lane.write(Lane.BEHIND, behind.toByteArray(), List.of());
            TimeUnit.MILLISECONDS.sleep(RETRY_MILLIS);
        }

        /**
         * Adds an entry to {@code data}, unless it is freed. A mapping may be cut or recycled while the socket still
         * refers to its pages, so the follower checks what arrives.
         */
        private boolean read(LogEntryProto entry, EntryRef target, List<Region> data, List<Segment> pinned)
                throws IOException {
            try {
                Segment segment = log.pin(target.position());
                pinned.add(segment);
                ByteBuffer bytes = log.entry(target, segment);
                if (entry.getIndex() < suspectEnd && !Entry.isIntact(bytes, target)) {
                    throw segment.badEntry(target.position());
                }
                data.add(
                        log.isHot(target.position()) || bytes.remaining() < Lane.SENDFILE_BYTES
                                ? new Region(bytes)
                                : new Region(bytes.slice(), segment.file(), segment.index(target.position())));
                return true;
            } catch (FreedException | DamageException e) {
                if (log.freed().contains(target.position())) {
                    return false;
                }
                if (isRunning() && getRaftLog().contains(TermIndex.valueOf(entry))) {
                    source.onFault().accept(e);
                }
                throw e;
            }
        }

        private void readReplies() {
            try {
                while (true) {
                    Lane.Frame frame = lane.read();
                    getFollower().updateLastRpcResponseTime();
                    if (frame.kind() == Lane.BEHIND) {
                        onReply(Reached.parseFrom(frame.message()));
                    } else {
                        noteRoom(frame.kind() == Lane.APPENDED_FULL);
                        onReply(AppendEntriesReplyProto.parseFrom(frame.message()));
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

        private void noteRoom(boolean isFull) {
            if (full != isFull) {
                full = isFull;
                source.followers().changed();
            }
        }

        private void onReply(AppendEntriesReplyProto reply) {
            long callId = reply.getServerReply().getCallId();
            switch (reply.getResult()) {
                case SUCCESS -> {
                    getLeaderState().onFollowerCommitIndex(getFollower(), reply.getFollowerCommit());
                    inStep = true;
                    // A heartbeat shows only what the follower has of the committed entries.
                    long match = unconfirmed.remove(callId) == null ? reply.getFollowerCommit() : reply.getMatchIndex();
                    if (getFollower().updateMatchIndex(match)) {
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

        private void onReply(Reached reply) {
            RaftPoint applied = reply.getApplied();
            if (!onFollowerTerm(reply.getTerm())
                    && reply.getTerm() <= getServer().getInfo().getCurrentTerm()) {
                correct(() -> {
                    if (applied.getIndex() >= Math.max(0, getFollower().getNextIndex() - 1)) {
                        reached = TermIndex.valueOf(applied.getTerm(), applied.getIndex());
                        jumpTo(applied.getIndex() + 1);
                    }
                });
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
