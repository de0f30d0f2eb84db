package dev.furrow.node;

import dev.furrow.broker.Broker;
import dev.furrow.broker.BrokerConfig;
import dev.furrow.broker.state.Clock;
import dev.furrow.gateway.plain.MessagingService;
import dev.furrow.gateway.rocketmq.RocketMqGateway;
import dev.furrow.gateway.upstream.Upstream;
import dev.furrow.node.security.SecurityFiles;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.SettingException;
import dev.furrow.node.settings.Settings;
import dev.furrow.rpc.Address;
import dev.furrow.security.Security;
import dev.furrow.store.AppendMode;
import dev.furrow.store.Background;
import dev.furrow.store.FlushMode;
import dev.furrow.store.log.LogConfig;
import dev.furrow.v1.BrokerStatus;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A broker with its folder, its HTTP port, the plain {@code Messaging} service and the RocketMQ gateway. */
public final class BrokerNode implements Node {
    private final Chassis chassis;
    private final String name;
    private final Address httpAddress;
    private final Address gatewayAddress;
    private final Broker broker;

    private BrokerNode(Chassis chassis, BrokerConfig config, Address http, Address gateway, Clock clock)
            throws IOException {
        this.chassis = chassis;
        name = config.name();
        httpAddress = chassis.serveHttp(http, HttpPort.NO_PAGE);
        // The two protocols are clients of the broker that hosts them, whose port is known only once it is bound.
        CompletableFuture<Address> bound = new CompletableFuture<>();
        Upstream upstream =
                chassis.own(new Upstream(() -> chassis.connection(bound.join()).connect()));
        MessagingService messaging = chassis.own(new MessagingService(upstream, config.security()));
        List<ServerServiceDefinition> services = chassis.standardServices();
        services.add(messaging.bindService());
        try {
            broker = chassis.own(Broker.start(config, chassis.meters(), services, clock));
            bound.complete(broker.address());
        } finally {
            // After a failed start, a call that waits for the port would keep the upstream from closing.
            bound.cancel(false);
        }
        // Owned again so that it closes before the broker, while it can still settle what it holds.
        chassis.own(upstream);
        gatewayAddress = chassis.own(new RocketMqGateway(
                        gateway, config.security(), upstream, java.time.Clock.systemUTC(), System::nanoTime))
                .address();
        chassis.beforeScrape(broker::measure);
        broker.watchTrouble(chassis::setTrouble);
    }

    /** Starts a broker with values of {@link Setting#OF_BROKER}. Does not wait for its shard to have a leader. */
    public static BrokerNode start(Settings settings) throws IOException {
        return start(settings, Clock.SYSTEM);
    }

    /** The gateway keeps the system's clock, which is its clients'. */
    public static BrokerNode start(Settings settings, Clock clock) throws IOException {
        Endpoints endpoints = Endpoints.of(settings, Setting.BROKER_PORT);
        SecurityFiles files = SecurityFiles.read(settings);
        BrokerConfig config = config(settings, endpoints, files.security());
        return Chassis.assemble(
                config.dataDir(),
                files,
                chassis -> new BrokerNode(chassis, config, endpoints.http(), endpoints.gateway(), clock));
    }

    private static BrokerConfig config(Settings settings, Endpoints endpoints, Security security) {
        String name = settings.get(Setting.NAME).orElse("broker-1");
        try {
            return new BrokerConfig(
                    name,
                    settings.get(Setting.SHARD).orElse(1),
                    Chassis.folder(settings, name),
                    endpoints.grpc(),
                    settings.get(Setting.ADVERTISE).orElseGet(endpoints::defaultAdvertised),
                    endpoints.raft().port(),
                    endpoints.lane().stream().mapToInt(Address::port).findAny(),
                    settings.get(Setting.MEMBERS).orElse(List.of()),
                    settings.get(Setting.NAME_SERVERS)
                            .orElse(List.of(new Address(Setting.LOOPBACK, Setting.NAME_SERVER_PORT))),
                    logConfig(settings),
                    security);
        } catch (IllegalArgumentException e) {
            throw new SettingException(String.valueOf(e.getMessage()));
        }
    }

    private static LogConfig logConfig(Settings settings) {
        return new LogConfig(
                        settings.get(Setting.FLUSH).orElse(FlushMode.SYNC),
                        settings.get(Setting.APPEND).orElse(AppendMode.MMAP),
                        settings.get(Setting.SEGMENT_SIZE).orElse(BrokerConfig.DEFAULT_SEGMENT_BYTES))
                .withMaxBytes(settings.get(Setting.MAX_LOG_SIZE).orElse(LogConfig.UNLIMITED))
                .withExtraFolders(settings.get(Setting.LOG_FOLDERS).orElse(List.of()));
    }

    public BrokerStatus status() {
        return broker.status();
    }

    /** As {@link Broker#releaseDue}. */
    public CompletableFuture<Boolean> releaseDue() {
        return broker.releaseDue();
    }

    /** For a process that runs nothing but Furrow, once its brokers have started. */
    public static void tuneProcess() {
        Background.moveLibraryThreads();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Address address() {
        return broker.address();
    }

    @Override
    public Address httpAddress() {
        return httpAddress;
    }

    /** The port of RocketMQ's protocol, as bound. */
    public Address gatewayAddress() {
        return gatewayAddress;
    }

    @Override
    public void close() {
        chassis.close();
    }
}
