package dev.furrow.broker.raft;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.protobuf.ByteString;
import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.broker.replica.IdentityFile;
import dev.furrow.broker.replica.Leadership;
import dev.furrow.broker.replica.Replication;
import dev.furrow.broker.v1.FetchResponse;
import dev.furrow.broker.v1.HelloRequest;
import dev.furrow.broker.v1.HelloResponse;
import dev.furrow.broker.v1.Identity;
import dev.furrow.broker.v1.RaftMember;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Transport;
import dev.furrow.store.Loop;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Flusher;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A broker's life in a replicated shard. One loop watches Ratis and hands out leaderships. Another, which may block on
 * peers, founds or joins the group and catches up.
 */
public final class RaftReplication implements Replication, LogStateMachine.Host {
    private static final Logger LOG = LoggerFactory.getLogger(RaftReplication.class);
    /** Each Raft entry costs hundreds of microseconds, so a few large ones beat many small ones. */
    private static final int WINDOW = 3;

    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final IdentityFile identity;
    private final RaftSettings settings;
    private final CommitLog log;
    private final Listener listener;
    private final Set<String> peerNames;
    private final RaftedLog rafted;
    private final Peers peers;
    private final Flusher flusher;
    private final Loop watcher = new Loop("furrow-raft-watcher", this::watch, this::onFault);
    private final Loop joiner = new Loop("furrow-raft-joiner", this::join, this::onFault);
    private final AtomicReference<@Nullable CompletableFuture<@Nullable TermIndex>> wantedCatchUp =
            new AtomicReference<>();
    private final ExecutorService peerCalls = new ThreadPoolExecutor(
            2,
            2,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(64),
            new ThreadFactoryBuilder()
                    .setNameFormat("furrow-peer-%d")
                    .setDaemon(true)
                    .build());

    private volatile @Nullable RaftNode node;
    private volatile Place place = new Place(0, "", false);
    private volatile boolean caughtUp;
    private volatile boolean withdrawn;
    /** The leader's applied index when it last counted this broker as a voter. */
    private long catchUpIndex = Long.MAX_VALUE;

    /** Repairs the end of the log, so it must come before anything else reads that. */
    public RaftReplication(
            IdentityFile identity, RaftSettings settings, Map<String, Address> peers, CommitLog log, Listener listener)
            throws IOException {
        this.identity = identity;
        this.settings = settings;
        this.log = log;
        this.listener = listener;
        checkPortIsFree(settings.bind());
        Path folder = Files.createDirectories(settings.folder());
        SealedFile.syncFolder(folder.resolveSibling(""));
        Path current = folder.resolve(RaftNode.groupId(identity.get()).getUuid() + "/current");
        Point snapshot = Point.loadSnapshot(folder);
        NavigableMap<Long, EntryRef> unapplied = Reconciliation.run(current, snapshot, log);
        rafted = new RaftedLog(log, folder, snapshot, unapplied, listener);
        flusher = new Flusher(log, position -> {}, listener::onFault);
        this.peers = new Peers(peers);
        peerNames = Set.copyOf(peers.keySet());
    }

    /** Ratis binds its port only once the shard is founded, which is too late to tell whoever started the broker. */
    private static void checkPortIsFree(Address bind) throws IOException {
        try {
            new ServerSocket(bind.port(), 1, InetAddress.getByName(bind.host())).close();
        } catch (IOException e) {
            throw Transport.cannotListen(bind, e);
        }
    }

    @Override
    public List<ServerServiceDefinition> services() {
        return List.of(new PeerService(log, rafted::applied, this::greet, peerCalls, this::onFault).bindService());
    }

    @Override
    public void start() {
        listener.onCommit(rafted.applied().entry().end());
        flusher.start();
        watcher.start();
        joiner.start();
    }

    @Override
    public Place place() {
        return place;
    }

    @Override
    public void withdraw() {
        withdrawn = true;
        watcher.wake();
    }

    private long watch() throws IOException {
        RaftNode running = node;
        if (running == null) {
            return Loop.UNTIL_WOKEN;
        }
        if (withdrawn) {
            running.close();
            return Loop.UNTIL_WOKEN;
        }
        DivisionInfo info = running.info();
        // Ratis closes itself on some faults without telling the state machine.
        if (!info.isAlive()) {
            throw new IOException("Raft has stopped; the log above has the cause");
        }
        long term = info.getCurrentTerm();
        if (info.isLeaderReady() && info.getCurrentTerm() == term) {
            caughtUp = true;
            rafted.lead(term, last -> new Leadership(term, WINDOW, last, running::write));
        } else {
            rafted.endLeadership();
        }
        RaftPeerId leader = info.getLeaderId();
        Place now = new Place(term, leader == null ? "" : RaftNode.nameOf(leader.toString()), caughtUp);
        if (!now.equals(place)) {
            place = now;
            listener.onChange();
        }
        return POLL_NANOS;
    }

    private long join() throws IOException {
        CompletableFuture<@Nullable TermIndex> wanted = wantedCatchUp.getAndSet(null);
        if (wanted != null) {
            fetchAll(wanted);
        }
        if (caughtUp || withdrawn) {
            return Loop.UNTIL_WOKEN;
        }
        Identity self = identity.get();
        if (self.getFoundersCount() == 0) {
            List<RaftMember> founders = peers.founders(self, peers.hello(self));
            if (founders.isEmpty()) {
                return POLL_NANOS;
            }
            identity.setFounders(founders);
            return 0;
        }
        if (node == null) {
            node = new RaftNode(self, settings, new LogStateMachine(rafted, log, flusher, settings.flush(), this));
            watcher.wake();
        }
        // Under load the leader is always a little ahead, so the goal is where it stood a moment ago.
        long goal = catchUpIndex;
        for (HelloResponse answer : peers.hello(self)) {
            if (answer.getVoterIdsList().contains(RaftNode.peerId(self))) {
                catchUpIndex = answer.getAppliedIndex();
            }
        }
        if (rafted.applied().index() >= Math.min(goal, catchUpIndex)) {
            caughtUp = true;
        }
        watcher.wake();
        return POLL_NANOS;
    }

    private void fetchAll(CompletableFuture<@Nullable TermIndex> result) throws IOException {
        caughtUp = false;
        catchUpIndex = Long.MAX_VALUE;
        watcher.wake();
        RaftPeerId leader = requireNonNull(node).info().getLeaderId();
        String source = leader == null ? "" : RaftNode.nameOf(leader.toString());
        EntryRef last = rafted.applied().entry();
        LOG.info("Fetching the log from {}, after position {}", source, last.end());
        FetchResponse response;
        do {
            try {
                response = peers.fetch(source, last);
            } catch (IOException e) {
                result.completeExceptionally(e); // Ratis asks again.
                return;
            }
            for (ByteString entry : response.getEntriesList()) {
                last = rafted.adopt(last, entry.asReadOnlyByteBuffer());
            }
            flusher.requestIfBehind();
        } while (!response.hasReached());
        Point reached = Point.of(response.getReached());
        result.complete(rafted.install(reached) ? reached.getTermIndex() : null);
    }

    private HelloResponse greet(HelloRequest request) {
        Identity self = identity.get();
        Identity caller = request.getCaller();
        if (caller.getShard() != self.getShard()
                || !peerNames.contains(caller.getName())
                || (caller.getFoundersCount() > 0
                        && self.getFoundersCount() > 0
                        && !caller.getFoundersList().equals(self.getFoundersList()))) {
            throw ApiException.invalid("%s is of another shard or cluster than %s: check the members and the folders"
                    .formatted(Names.quote(caller.getName()), self.getName()));
        }
        HelloResponse.Builder response = HelloResponse.newBuilder().setCallee(self);
        RaftNode running = node;
        if (running != null && running.info().isLeaderReady()) {
            response.setAppliedIndex(rafted.applied().index()).addAllVoterIds(running.voters());
            running.bringIn(caller);
        }
        return response.build();
    }

    @Override
    public CompletableFuture<@Nullable TermIndex> catchUp() {
        CompletableFuture<@Nullable TermIndex> result = new CompletableFuture<>();
        wantedCatchUp.set(result);
        joiner.wake();
        return result;
    }

    @Override
    public void onRoleChange() {
        watcher.wake();
    }

    @Override
    public void onFault(Throwable fault) {
        listener.onFault(fault);
    }

    @Override
    public void close() throws IOException {
        peers.close();
        joiner.close();
        watcher.close();
        rafted.endLeadership();
        peerCalls.shutdown();
        try (flusher) {
            RaftNode running = node;
            if (running != null) {
                running.close();
            }
        }
    }
}
