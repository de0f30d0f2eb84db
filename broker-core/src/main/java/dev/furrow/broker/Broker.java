package dev.furrow.broker;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Throwables;
import com.google.common.io.Closer;
import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.broker.copy.CopyService;
import dev.furrow.broker.dispatch.Dispatcher;
import dev.furrow.broker.dispatch.Leader;
import dev.furrow.broker.metrics.BrokerMeters;
import dev.furrow.broker.raft.RaftReplication;
import dev.furrow.broker.raft.RaftSettings;
import dev.furrow.broker.read.Summaries;
import dev.furrow.broker.replica.IdentityFile;
import dev.furrow.broker.replica.Leadership;
import dev.furrow.broker.replica.Replication;
import dev.furrow.broker.replica.Standalone;
import dev.furrow.broker.route.Announcer;
import dev.furrow.broker.service.AdminService;
import dev.furrow.broker.service.BrokerService;
import dev.furrow.broker.service.Gate;
import dev.furrow.broker.state.Clock;
import dev.furrow.broker.v1.Identity;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Transport;
import dev.furrow.store.LogFolder;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.queue.Dispatch;
import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.BrokerStatus;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Failure;
import dev.furrow.v1.Role;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running broker. It wires the parts, which never refer back to it, and closes them in reverse order. */
public final class Broker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Broker.class);

    private final BrokerConfig config;
    private final Closer parts;
    private final Replication replication;
    private final Dispatcher dispatcher;
    private final Announcer announcer;
    private final CompletableFuture<String> fault = new CompletableFuture<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile Address address;

    private Broker(
            Closer parts,
            BrokerConfig config,
            MeterRegistry registry,
            List<ServerServiceDefinition> extra,
            Clock clock,
            int keptEntries)
            throws IOException {
        this.parts = parts;
        this.config = config;
        address = config.bind();
        Wires wires = new Wires();
        BrokerMeters meters = new BrokerMeters(registry);

        Path logFolder =
                parts.register(LogFolder.claim(config.dataDir().resolve("log"))).path();
        CommitLog log = parts.register(CommitLog.open(logFolder, config.log()));
        replication = parts.register(openReplication(config, logFolder, log, wires, keptEntries));
        Dispatch dispatch = parts.register(Dispatch.open(config.dataDir().resolve("state"), log, new Summaries(log)));
        dispatcher = parts.register(new Dispatcher(config.shard(), log, dispatch, clock, meters, wires));
        announcer = new Announcer(this::route, peerRoutes(config), config.nameServers(), dispatcher, wires::onFault);
        parts.register(announcer::close);

        List<ServerServiceDefinition> services = new ArrayList<>(extra);
        services.add(new BrokerService(wires, clock, meters).definition());
        services.add(new AdminService(config.shard(), wires, announcer::knownShards).bindService());
        services.add(announcer.feed().bindService());
        services.addAll(replication.services());
        services.add(
                parts.register(new CopyService(config.shard(), log, dispatcher.catalog(), replication, wires::onFault))
                        .bindService());
        Server server = Transport.serve(config.bind(), services);
        parts.register(() -> Transport.stop(server));
        address = new Address(config.bind().host(), server.getPort());
        meters.watch(this::status);
    }

    /**
     * Locks and recovers the data folder, and serves the broker's API and {@code extra} on its gRPC port. It does not
     * wait for a leader.
     *
     * @throws IOException with one line for the user
     */
    public static Broker start(BrokerConfig config, MeterRegistry meters, List<ServerServiceDefinition> extra)
            throws IOException {
        return start(config, meters, extra, Clock.SYSTEM, RaftSettings.DEFAULT_KEPT_ENTRIES);
    }

    /** Lets a test own the clock, and make Raft purge early. */
    static Broker start(
            BrokerConfig config,
            MeterRegistry meters,
            List<ServerServiceDefinition> extra,
            Clock clock,
            int keptEntries)
            throws IOException {
        Closer parts = Closer.create();
        try {
            Broker broker = new Broker(parts, config, meters, extra, clock, keptEntries);
            broker.dispatcher.start();
            broker.replication.start();
            broker.announcer.start();
            return broker;
        } catch (IOException | RuntimeException e) {
            parts.close();
            throw e;
        }
    }

    /** The gRPC address, as bound. */
    public Address address() {
        return address;
    }

    public BrokerStatus status() {
        long dispatched = dispatcher.dispatchPosition();
        return BrokerStatus.newBuilder()
                .setRoute(route())
                .setLeader(replication.place().leader())
                .setDispatchPosition(dispatched)
                .setCommitPosition(dispatcher.commitPosition())
                .setFault(fault.getNow(""))
                .build();
    }

    /** Completes, with the cause, if the broker stops serving for good. It should then be closed. */
    public CompletableFuture<String> fault() {
        return fault.copy();
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            try {
                parts.close();
            } catch (IOException e) {
                LOG.warn("{} did not close cleanly: {}", config.name(), e.getMessage());
            }
        }
    }

    private BrokerRoute route() {
        Replication.Place place = replication.place();
        Role role;
        if (fault.isDone()) {
            role = Role.ROLE_DOWN;
        } else if (dispatcher.leader() != null) {
            role = Role.ROLE_LEADER;
        } else {
            role = place.caughtUp() ? Role.ROLE_FOLLOWER : Role.ROLE_RECOVERING;
        }
        List<Address> addresses = config.advertised().isEmpty() ? List.of(address) : config.advertised();
        return route(config.name(), config.shard(), addresses)
                .setRole(role)
                .setTerm(place.term())
                .build();
    }

    private static List<BrokerRoute> peerRoutes(BrokerConfig config) {
        return config.peers().stream()
                .map(peer -> route(peer.name(), config.shard(), List.of(peer.address()))
                        .build())
                .toList();
    }

    private static BrokerRoute.Builder route(String name, int shard, List<Address> addresses) {
        return BrokerRoute.newBuilder()
                .setName(name)
                .setShard(shard)
                .addAllAddresses(addresses.stream().map(Address::toString).toList());
    }

    private static Replication openReplication(
            BrokerConfig config, Path logFolder, CommitLog log, Wires wires, int keptEntries) throws IOException {
        Identity.Builder wanted = Identity.newBuilder().setName(config.name()).setShard(config.shard());
        if (!config.isReplicated()) {
            IdentityFile.open(logFolder, log.end() == 0, wanted.build());
            return new Standalone(config.name(), log, config.flush(), wires);
        }
        var members = config.members().stream().collect(toMap(Member::name, Member::address));
        Address own = requireNonNull(members.remove(config.name()));
        wanted.setRaftAddress(new Address(own.host(), config.raftPort()).toString());
        RaftSettings settings = new RaftSettings(
                logFolder.resolve("raft"),
                new Address(config.bind().host(), config.raftPort()),
                config.flush(),
                keptEntries);
        return new RaftReplication(
                IdentityFile.open(logFolder, log.end() == 0, wanted.build()), settings, members, log, wires);
    }

    /** Carries events between parts that do not know each other. None is raised before they have all been built. */
    private final class Wires implements Replication.Listener, Dispatcher.Listener, Gate {
        @Override
        public void onCommit(long position) {
            dispatcher.onCommit(position);
        }

        @Override
        public void onLead(Leadership leadership) {
            dispatcher.onLead(leadership);
        }

        @Override
        public void onChange() {
            announcer.wake();
        }

        @Override
        public void onReopen() {
            onFault(new IOException("the broker has to be restarted"));
        }

        @Override
        public void onFault(Throwable cause) {
            if (closed.get() || fault.isDone()) {
                return;
            }
            LOG.error("{} has stopped serving", config.name(), cause);
            dispatcher.stopLeading();
            replication.withdraw();
            Throwable root = Throwables.getRootCause(cause);
            fault.complete(
                    root instanceof IOException && root.getMessage() != null ? root.getMessage() : root.toString());
            announcer.wake();
        }

        @Override
        public boolean isFull() {
            return replication.isFull();
        }

        @Override
        public CompletableFuture<?> release(long position) {
            return replication.release(position);
        }

        @Override
        public Leader leader() {
            Leader leader = dispatcher.leader();
            if (leader != null) {
                return leader;
            }
            if (fault.isDone()) {
                throw new ApiException(ErrorCode.STORAGE_FAILED, config.name() + " has stopped: " + fault.join());
            }
            String known = replication.place().leader();
            String other = known.equals(config.name()) ? "" : known;
            throw new ApiException(Failure.newBuilder()
                    .setCode(ErrorCode.NOT_LEADER)
                    .setLeader(other)
                    .setMessage(Names.shard(config.shard())
                            + (other.isEmpty()
                                    ? " has no leader yet"
                                    : " is led by " + other + ", not " + config.name()))
                    .build());
        }

        @Override
        public BrokerStatus status() {
            return Broker.this.status();
        }
    }
}
