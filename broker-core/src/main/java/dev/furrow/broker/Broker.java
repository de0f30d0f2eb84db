package dev.furrow.broker;

import static dev.furrow.broker.Faults.describe;
import static dev.furrow.broker.Faults.isOfCache;
import static dev.furrow.broker.Faults.isOutOfSpace;

import dev.furrow.broker.dispatch.Leader;
import dev.furrow.broker.metrics.BrokerMeters;
import dev.furrow.broker.raft.RaftSettings;
import dev.furrow.broker.raft.Repair;
import dev.furrow.broker.replica.Membership;
import dev.furrow.broker.service.AdminService;
import dev.furrow.broker.service.BrokerService;
import dev.furrow.broker.service.Gate;
import dev.furrow.broker.service.NoRoutes;
import dev.furrow.broker.state.Clock;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Transport;
import dev.furrow.store.DamageException;
import dev.furrow.store.LogFolder;
import dev.furrow.store.Loop;
import dev.furrow.v1.BrokerStatus;
import dev.furrow.v1.Role;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A running broker. It holds the folder and the gRPC port, and opens its {@link Parts} anew when they ask for that or
 * when it can get over a fault.
 *
 * <pre>
 * fault                      what follows
 * damage of the cache        the parts are opened again, which rebuilds it
 * damage, with replicas      a {@link Repair}, put off while the others need this broker, if its parts can open
 * no space left              the parts are opened again after a pause, until there is some
 * any other                  the broker stays up to show the cause; alone and undamaged, also to serve reads
 * </pre>
 */
public final class Broker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Broker.class);
    private static final long REPAIR_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long ROOM_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(3);
    private static final long TIDY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int HAND_OVER_SECONDS = 3;

    private final BrokerConfig config;
    private final LogFolder folder;
    private final Parts.Setup setup;
    private final List<ServerServiceDefinition> extra;
    private final Wires wires = new Wires();
    private final Watchdog watchdog = new Watchdog();
    private final Loop supervisor = new Loop("furrow-supervisor", this::supervise, this::fail);
    private final Loop ticker = new Loop("furrow-watchdog", () -> watchdog.whenDue(this::tick), this::fail);
    private final CompletableFuture<String> fault = new CompletableFuture<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    // What the parts leave to the supervisor.
    private final AtomicReference<@Nullable Throwable> partsFault = new AtomicReference<>();
    private volatile boolean reopenWanted;
    private volatile boolean growthWanted;

    // Only the supervisor writes these while it runs.
    private volatile Address address;
    private volatile @Nullable Parts parts;
    private @Nullable Server server;
    private @Nullable Repair repair;
    /** Since a repair, the parts have not opened. Damage that is found now would outlast another. */
    private boolean emptied;

    /** What was found while the parts were open, and awaits its repair. */
    private @Nullable Throwable damage;

    private long reopenNanos = System.nanoTime();

    /** A fault that the broker may yet get over. */
    private volatile String setback = "";

    private Consumer<String> onTrouble = trouble -> {};

    private Broker(Parts.Setup setup, LogFolder folder, List<ServerServiceDefinition> extra) {
        this.setup = setup;
        this.folder = folder;
        this.extra = List.copyOf(extra);
        config = setup.config();
        address = config.bind();
    }

    /**
     * Locks and recovers the data folder, and serves the broker's API and {@code extra} on its gRPC port. It does not
     * wait for a leader, nor for a repair.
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
            MeterRegistry registry,
            List<ServerServiceDefinition> extra,
            Clock clock,
            int keptEntries)
            throws IOException {
        BrokerMeters meters = new BrokerMeters(registry);
        LogFolder folder = LogFolder.claim(config.dataDir().resolve("log"));
        Broker broker = new Broker(new Parts.Setup(config, folder.path(), meters, clock, keptEntries), folder, extra);
        try {
            broker.open();
        } catch (IOException | RuntimeException e) {
            broker.close();
            throw e;
        }
        meters.watch(broker::status);
        broker.supervisor.start();
        broker.ticker.start();
        return broker;
    }

    /** The gRPC address, as bound. */
    public Address address() {
        return address;
    }

    public BrokerStatus status() {
        Parts current = parts;
        BrokerStatus.Builder status = current != null
                ? current.status()
                : BrokerStatus.newBuilder()
                        .setRoute(
                                config.route(address).setRole(fault.isDone() ? Role.ROLE_DOWN : Role.ROLE_RECOVERING));
        return status.setFault(trouble()).build();
    }

    /** Completes, with the cause, if the broker stops serving for good. It should then be closed. */
    public CompletableFuture<String> fault() {
        return fault.copy();
    }

    /** Tells {@code listener} why the broker does not serve, or the empty text while it does, now and from now on. */
    public synchronized void watchTrouble(Consumer<String> listener) {
        onTrouble = listener;
        tellTrouble();
    }

    private synchronized void tellTrouble() {
        onTrouble.accept(trouble());
    }

    private String trouble() {
        String current = setback;
        return fault.getNow(current.isEmpty() ? watchdog.stall() : current);
    }

    private void setBack(String cause) {
        setback = cause;
        tellTrouble();
    }

    /** Lets a test hurry the watchdog. */
    void tick() {
        watchdog.tick();
        tellTrouble();
        Parts current = parts;
        if (current != null && !watchdog.stall().isEmpty()) {
            var unused = current.membership().handOver();
        }
    }

    private long supervise() throws IOException {
        try {
            Throwable cause = partsFault.getAndSet(null);
            if (cause != null) {
                getOver(cause);
            }
            return fault.isDone() ? Loop.UNTIL_WOKEN : step();
        } catch (IOException e) {
            getOver(e);
            return 0;
        }
    }

    private long step() throws IOException {
        if (repair != null) {
            if (repair.attempt()) {
                emptied = true;
                damage = null;
            } else if (damage != null && repair.lacksLeader()) {
                LOG.warn("{} puts off its repair, since the other brokers have no leader without it", config.name());
            } else {
                return REPAIR_POLL_NANOS;
            }
            reopenWanted = true;
        }
        long pause = reopenNanos - System.nanoTime();
        if (reopenWanted && pause > 0) {
            return Repair.discardOne(config, folder.path()) ? 0 : pause;
        }
        if (reopenWanted) {
            shut();
            open();
        }
        Parts current = parts;
        if (current != null && damage != null) {
            current.shunLeadership();
            return current.isDispensable() && startRepair(damage) ? 0 : REPAIR_POLL_NANOS;
        }
        boolean discarding = current != null && current.canSpareOldData() && Repair.discardOne(config, folder.path());
        return discarding || repair != null ? 0 : TIDY_NANOS;
    }

    private void getOver(Throwable cause) throws IOException {
        if (isOutOfSpace(cause)) {
            LOG.warn("{} waits for room: {}", config.name(), describe(cause));
            setBack(describe(cause));
            reopenNanos = System.nanoTime() + ROOM_PAUSE_NANOS;
            reopenWanted = true;
        } else if (isOfCache(cause)) {
            LOG.warn("{} opens its log again: {}", config.name(), describe(cause));
            reopenWanted = true;
        } else if (!startRepair(cause)) {
            fail(cause);
        }
    }

    private void open() throws IOException {
        reopenWanted = false;
        Parts opened;
        try {
            opened = Parts.open(setup, growthWanted, wires);
        } catch (IOException e) {
            if (isOfCache(e)) {
                open();
            } else if (!startRepair(e)) {
                throw e;
            }
            return;
        }
        parts = opened;
        emptied = false;
        growthWanted = false;
        serve(opened.services());
        setBack("");
        opened.start();
    }

    private boolean startRepair(Throwable cause) throws IOException {
        Repair started = DamageException.isCauseOf(cause) && !emptied
                ? Repair.of(config, folder.path(), () -> config.peerAddress(address))
                : null;
        if (started == null) {
            return false;
        }
        LOG.error("{} has stopped serving, and will be repaired from its replicas: {}", config.name(), describe(cause));
        setBack(describe(cause) + "; it is repaired once a majority of the other brokers has a leader");
        damage = parts == null ? null : cause;
        shut();
        repair = started;
        serve(List.of(started.service(), new NoRoutes(wires).bindService()));
        return true;
    }

    private void serve(List<ServerServiceDefinition> own) throws IOException {
        List<ServerServiceDefinition> services = new ArrayList<>(extra);
        services.add(new BrokerService(wires, setup.clock(), setup.meters()).definition());
        services.add(new AdminService(config.shard(), wires, wires::knownShards).bindService());
        services.addAll(own);
        server = Transport.serve(address, services);
        address = new Address(address.host(), server.getPort());
    }

    /** Ends every call, and closes whatever is open on the log. */
    private void shut() {
        if (server != null) {
            Transport.stop(server);
            server = null;
        }
        if (repair != null) {
            repair.close();
            repair = null;
        }
        try (Parts current = parts) {
            parts = null;
        } catch (IOException e) {
            LOG.warn("{} did not close cleanly: {}", config.name(), e.getMessage());
        }
        partsFault.set(null);
    }

    private void fail(Throwable cause) {
        if (!closed.get() && fault.complete(describe(cause))) {
            LOG.error("{} has stopped serving", config.name(), cause);
            Parts current = parts;
            if (current != null) {
                current.stop(cause);
            }
            tellTrouble();
        }
    }

    /** Has another broker lead, if this one does, and stops. */
    @Override
    public void close() {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        ticker.close();
        supervisor.close();
        Parts current = parts;
        if (current != null) {
            current.membership()
                    .handOver()
                    .orTimeout(HAND_OVER_SECONDS, TimeUnit.SECONDS)
                    .handle((done, failure) -> true)
                    .join();
        }
        try (folder) {
            shut();
        } catch (IOException e) {
            LOG.warn("{} did not let go of its folder cleanly: {}", config.name(), e.getMessage());
        }
    }

    private final class Wires implements Parts.Owner, Gate {
        @Override
        public Address address() {
            return address;
        }

        @Override
        public void onReopen(boolean grow) {
            if (grow) {
                growthWanted = true;
            }
            reopenWanted = true;
            supervisor.wake();
        }

        @Override
        public void onFault(Throwable cause) {
            setBack(describe(cause));
            partsFault.set(cause);
            supervisor.wake();
        }

        @Override
        public Leader leader() {
            Parts current = parts;
            Leader leader = current == null ? null : current.leader();
            if (leader == null || !watchdog.stall().isEmpty()) {
                throw refusal();
            }
            return leader;
        }

        @Override
        public Leader reader() {
            Parts current = parts;
            Leader reader = current == null || !watchdog.stall().isEmpty() ? null : current.reader();
            return reader == null ? leader() : reader;
        }

        @Override
        public Membership membership() {
            Parts current = parts;
            if (current == null || !trouble().isEmpty()) {
                throw refusal();
            }
            return current.membership();
        }

        Collection<Integer> knownShards() {
            Parts current = parts;
            return current == null ? List.of() : current.knownShards();
        }

        @Override
        public BrokerStatus status() {
            return Broker.this.status();
        }
    }
}
