package dev.furrow.broker.raft;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.broker.replica.IdentityFile;
import dev.furrow.broker.replica.Leadership;
import dev.furrow.broker.replica.Replication;
import dev.furrow.broker.v1.Goal;
import dev.furrow.broker.v1.HelloRequest;
import dev.furrow.broker.v1.HelloResponse;
import dev.furrow.broker.v1.Identity;
import dev.furrow.broker.v1.RaftMember;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Transport;
import dev.furrow.store.Loop;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Flusher;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.server.DivisionInfo;
import org.jspecify.annotations.Nullable;

/**
 * A broker's life in a replicated shard. One loop watches Ratis and hands out leaderships. Another, which may block on
 * peers, founds or joins the group and catches up.
 */
public final class RaftReplication implements Replication, LogStateMachine.Host, PeerService.Host {
    /** Each Raft entry costs hundreds of microseconds, so a few large ones beat many small ones. */
    private static final int WINDOW = 2;

    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final IdentityFile identity;
    private final RaftSettings settings;
    private final CommitLog log;
    private final Listener listener;
    private final Set<String> peerNames;
    private final Peers peers;
    private final LaneServer lanes;
    private final Flusher flusher;
    private final CatchUp catchUp;
    private final Loop watcher = new Loop("furrow-raft-watcher", this::watch, this::onFault);
    private final Loop joiner = new Loop("furrow-raft-joiner", this::join, this::onFault);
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

    private volatile RaftedLog rafted;
    private volatile @Nullable RaftNode node;
    private volatile boolean tooFarBehind;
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
        SealedFile.syncFolder(Files.createDirectories(settings.folder()).resolveSibling(""));
        rafted = reconcile();
        lanes = new LaneServer(Lane.addressOf(settings.bind()), () -> node);
        flusher = new Flusher(log, position -> {}, listener::onFault);
        this.peers = new Peers(peers);
        catchUp = new CatchUp(peers, log, flusher, settings.folder());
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
        return List.of(new PeerService(this, peerCalls).bindService());
    }

    @Override
    public void start() {
        listener.onCommit(rafted.applied().entry().end());
        flusher.start();
        lanes.start();
        watcher.start();
        joiner.start();
    }

    @Override
    public Place place() {
        return place;
    }

    @Override
    public CompletableFuture<Void> release(long position) {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public boolean isFull() {
        return false;
    }

    @Override
    public void withdraw() {
        withdrawn = true;
        watcher.wake();
    }

    private long watch() throws IOException {
        RaftNode running = node;
        if (running == null) {
            moveTo(new Place(place.term(), "", false));
            return Loop.UNTIL_WOKEN;
        }
        if (withdrawn) {
            running.close();
            return Loop.UNTIL_WOKEN;
        }
        DivisionInfo info = running.info();
        // Ratis closes itself on some faults without telling the state machine.
        if (!info.isAlive() && running.equals(node)) {
            throw new IOException("Raft has stopped; the log above has the cause");
        }
        long term = info.getCurrentTerm();
        if (info.isLeaderReady() && info.getCurrentTerm() == term) {
            caughtUp = true;
            rafted.lead(term, last -> new Leadership(term, WINDOW, last, running::write));
        } else {
            rafted.endLeadership();
        }
        moveTo(new Place(term, running.leader(), caughtUp));
        return POLL_NANOS;
    }

    private void moveTo(Place now) {
        if (!now.equals(place)) {
            place = now;
            listener.onChange();
        }
    }

    private long join() throws IOException {
        RaftNode running = node;
        if (tooFarBehind && running != null && !withdrawn) {
            tooFarBehind = false;
            catchUp(running);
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
            node = new RaftNode(
                    self,
                    settings,
                    new LogStateMachine(rafted, log, flusher, settings.flush(), this),
                    new LaneRpc.Source(log, this::onFault));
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

    private void catchUp(RaftNode running) throws IOException {
        CatchUp.Plan plan = catchUp.plan(running.leader(), rafted.applied(), running.configurationIndex());
        if (plan == null) {
            return; // The leader says so again if it still matters.
        }
        caughtUp = false;
        catchUpIndex = Long.MAX_VALUE;
        node = null;
        watcher.wake();
        running.close();
        catchUp.run(plan);
        rafted = reconcile();
        listener.onCommit(rafted.applied().entry().end());
        tooFarBehind = false;
    }

    private RaftedLog reconcile() throws IOException {
        Point snapshot = Point.loadSnapshot(settings.folder());
        Path current = RaftNode.currentFolder(identity.get(), settings);
        return new RaftedLog(log, settings.folder(), snapshot, Reconciliation.run(current, snapshot, log), listener);
    }

    @Override
    public HelloResponse greet(HelloRequest request) {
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
    public Goal goal() {
        RaftNode running = node;
        return Goal.newBuilder()
                .setPoint(rafted.applied().toProto())
                .setConfigurationIndex(running == null ? Long.MIN_VALUE : running.configurationIndex())
                .build();
    }

    @Override
    public void onTooFarBehind() {
        tooFarBehind = true;
        joiner.wake();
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
        catchUp.close();
        joiner.close();
        watcher.close();
        rafted.endLeadership();
        peerCalls.shutdown();
        try (flusher;
                lanes) {
            RaftNode running = node;
            if (running != null) {
                running.close();
            }
        }
    }
}
