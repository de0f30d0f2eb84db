package dev.furrow.node.settings;

import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.broker.BrokerConfig;
import dev.furrow.broker.Member;
import dev.furrow.rpc.Address;
import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * The one definition of a setting. Its key {@code http-port} is also the flag {@code --http-port} and the variable
 * {@code FURROW_HTTP_PORT}. A list is its items with commas between them.
 *
 * @param label what help calls the value; empty for a switch
 */
public record Setting<T>(String key, String label, String help, Function<String, T> parser) {
    public static final int NAME_SERVER_PORT = 7700;
    public static final int BROKER_PORT = 7710;
    public static final int FIRST_GATEWAY_PORT = 8081;
    public static final int PORT_MAX = 65_535;
    public static final String LOOPBACK = "127.0.0.1";
    public static final Path DEFAULT_DATA = Path.of("furrow-data");

    public static final Setting<String> NAME = new Setting<>(
            "name",
            "NAME",
            "The node's name, unique in the cluster. Default: broker-1 or nameserver-1.",
            text -> Names.check("node", text));
    public static final Setting<Path> DATA =
            new Setting<>("data", "DIR", "The node's folder. Default: ./furrow-data/NAME.", Setting::path);
    public static final Setting<String> BIND = new Setting<>(
            "bind",
            "HOST",
            "The address that every port listens on. Beyond loopback it needs --tls and --users, or --insecure. Default: 127.0.0.1.",
            Setting::host);
    public static final Setting<Integer> PORT = new Setting<>(
            "port", "PORT", "The gRPC port. Default: 7710 for a broker, 7700 for a name server.", Setting::port);
    public static final Setting<Integer> HTTP_PORT = new Setting<>(
            "http-port",
            "PORT",
            "The port of /metrics, /health and a name server's console. Default: the gRPC port + 1.",
            Setting::port);
    public static final Setting<Boolean> INSECURE = new Setting<>(
            "insecure",
            "",
            "Listen beyond loopback, with no encryption and no authentication. Default: false.",
            Units::truth);
    public static final Setting<Path> TLS = new Setting<>(
            "tls",
            "DIR",
            "The folder with the node's ca.crt, tls.crt and tls.key, from 'furrow tls create'. Default: none, for plaintext.",
            Setting::path);
    public static final Setting<Path> USERS = new Setting<>(
            "users",
            "FILE",
            "The users and their rights, from 'furrow user add'. It goes with --tls. Default: none, so anyone may do anything.",
            Setting::path);
    public static final Setting<Integer> SHARD = new Setting<>(
            "shard",
            "N",
            "The number of the broker's shard. Every cluster needs shard 1. Default: 1.",
            text -> Units.integer(text.replaceFirst("^shard-", ""), 1, 1000));
    public static final Setting<Integer> RAFT_PORT = new Setting<>(
            "raft-port",
            "PORT",
            "The port on which the leader sends its log. Default: the gRPC port + 2.",
            Setting::port);

    public static final Setting<Integer> LANE_PORT = new Setting<>(
            "lane-port",
            "PORT",
            "The port of the bulk lane. A client that cannot reach it by this number stays on gRPC. Default: the gRPC port + 3.",
            Setting::port);
    public static final Setting<Boolean> BULK_LANE = new Setting<>(
            "bulk-lane",
            "on|off",
            "Let the SDK move messages on plain sockets, which is faster than gRPC. Default: on.",
            Units::truth);

    public static final Setting<Integer> GATEWAY_PORT = new Setting<>(
            "gateway-port",
            "PORT",
            "The port for RocketMQ's clients. Default: 8081 to 8089 with the gRPC ports 7710 to 7790, else the gRPC port + 9.",
            Setting::port);
    public static final Setting<List<Address>> ADVERTISE = new Setting<>(
            "advertise",
            "HOST:PORT,...",
            "Where clients reach the gRPC port. Default: the bound address, or for a wildcard the machine's name and loopback.",
            listOf(Address::parse));
    public static final Setting<List<Member>> MEMBERS = new Setting<>(
            "members",
            "NAME=HOST:PORT,...",
            "The 3 or 5 brokers that found the shard, or that a new one joins, and itself, with their gRPC ports. Default: none, for a shard of one.",
            listOf(Setting::member));
    public static final Setting<List<Address>> NAME_SERVERS = new Setting<>(
            "name-servers",
            "HOST:PORT,...",
            "The name servers to report to. Default: 127.0.0.1:7700.",
            listOf(Address::parse));
    public static final Setting<FlushMode> FLUSH = new Setting<>(
            "flush",
            "sync|async",
            "Confirm from the disk (sync) or from the page cache (async). Default: sync.",
            text -> Units.choice(text, FlushMode.class));
    public static final Setting<AppendMode> APPEND = new Setting<>(
            "append",
            "mmap|channel",
            "Write the log through its mapping (mmap) or with write calls (channel). Default: mmap.",
            text -> Units.choice(text, AppendMode.class));
    public static final Setting<Integer> SEGMENT_SIZE = new Setting<>(
            "segment-size",
            "SIZE",
            "The size of new segments, from 1MiB to 1GiB. Default: "
                    + Units.formatSize(BrokerConfig.DEFAULT_SEGMENT_BYTES) + ".",
            text -> Units.size(text, 1 << 20, 1 << 30));
    public static final Setting<Long> MAX_LOG_SIZE = new Setting<>(
            "max-log-size",
            "SIZE",
            "Refuse sends while a broker's log is this large, which is at least two segments. Default: none, so only while its disks are full.",
            Units::size);
    public static final Setting<List<Path>> LOG_FOLDERS = new Setting<>(
            "log-folders",
            "DIR,...",
            "More folders for the log's segments, on other disks. One can be added, but not removed. Default: none.",
            listOf(Setting::path));

    /** Those whose value is one path. */
    static final List<Setting<Path>> PATHS = List.of(DATA, TLS, USERS);

    public static final Setting<List<String>> CONSOLE_HOSTS = new Setting<>(
            "console-hosts",
            "HOST,...",
            "The names by which browsers reach the console, with no port. Default: only localhost and IP addresses.",
            listOf(Setting::hostName));

    public static final List<Setting<?>> OF_NAME_SERVER =
            List.of(NAME, DATA, BIND, PORT, HTTP_PORT, TLS, USERS, INSECURE, CONSOLE_HOSTS);
    public static final List<Setting<?>> OF_BROKER = List.of(
            NAME,
            SHARD,
            DATA,
            BIND,
            PORT,
            HTTP_PORT,
            RAFT_PORT,
            LANE_PORT,
            BULK_LANE,
            GATEWAY_PORT,
            TLS,
            USERS,
            INSECURE,
            ADVERTISE,
            MEMBERS,
            NAME_SERVERS,
            FLUSH,
            APPEND,
            SEGMENT_SIZE,
            MAX_LOG_SIZE,
            LOG_FOLDERS);

    public String flag() {
        return "--" + key;
    }

    public String variable() {
        return Settings.PREFIX + key.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    /** The same setting, described for a command where it means something more. */
    public Setting<T> withHelp(String otherHelp) {
        return new Setting<>(key, label, otherHelp, parser);
    }

    /** Parses {@code text}, or refuses it with a message that starts with {@code origin}. */
    T parse(String text, String origin) {
        try {
            return parser.apply(text.strip());
        } catch (IllegalArgumentException | ApiException e) {
            throw new SettingException(origin + ": " + e.getMessage());
        }
    }

    private static <T> Function<String, List<T>> listOf(Function<String, T> item) {
        return text -> Arrays.stream(text.split(",", -1))
                .map(String::strip)
                .filter(part -> !part.isEmpty())
                .map(item)
                .toList();
    }

    private static int port(String text) {
        return Units.integer(text, 0, PORT_MAX);
    }

    private static Path path(String text) {
        if (text.isEmpty()) {
            throw Units.isNot(text, "a path");
        }
        return Path.of(text);
    }

    private static String host(String text) {
        if (!text.matches("[\\w.:%-]+")) {
            throw Units.isNot(text, "a host name or an IP address");
        }
        return text;
    }

    private static String hostName(String text) {
        if (!text.matches("[\\w.-]+")) {
            throw Units.isNot(text, "a host name without a port");
        }
        return text;
    }

    private static Member member(String text) {
        int split = text.indexOf('=');
        if (split < 0) {
            throw Units.isNot(text, "a member such as broker-1=host:7710");
        }
        return new Member(
                Names.check("broker", text.substring(0, split).strip()), Address.parse(text.substring(split + 1)));
    }
}
