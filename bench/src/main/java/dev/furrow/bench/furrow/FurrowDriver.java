package dev.furrow.bench.furrow;

import dev.furrow.bench.driver.Driver;
import dev.furrow.bench.driver.Row;
import dev.furrow.bench.driver.Servers;
import dev.furrow.client.ClusterStatus;
import dev.furrow.client.ConsumerBuilder;
import dev.furrow.client.Furrow;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Furrow as it ships: `furrow start` from the distribution, and the SDK with its defaults. */
public final class FurrowDriver implements Driver {
    /** Makes a message of a body, and sends it. */
    public interface Send {
        CompletableFuture<?> send(String topic, long sequence, byte[] body);
    }

    private static final String NAME_SERVER = "127.0.0.1:7700";

    private final Row row;
    private final Servers servers;
    private final Furrow furrow = Furrow.connect(NAME_SERVER);

    private FurrowDriver(Row row, Servers servers) {
        this.row = row;
        this.servers = servers;
    }

    public static Driver start(Row row, Servers servers, Path root, List<String> startOptions) throws Exception {
        ProcessBuilder start = new ProcessBuilder(
                launcher(root), "start", "--data", data(servers).toString());
        start.command().addAll(List.of("--flush", row.sync ? "sync" : "async"));
        if (row.replicas > 1) {
            start.command().addAll(List.of("--brokers", Integer.toString(row.replicas)));
        }
        start.command().addAll(startOptions);
        start.environment().put("JAVA_HOME", System.getProperty("java.home"));
        start.environment().put("FURROW_JAVA_OPTS", String.join(" ", servers.jvmFlags()));
        servers.launch("furrow", start);
        servers.awaitOutput("furrow", "is ready");
        FurrowDriver driver = new FurrowDriver(row, servers);
        row.topicNames().forEach(topic -> driver.furrow.admin().createTopic(topic, row.queues));
        return driver;
    }

    public Furrow furrow() {
        return furrow;
    }

    @Override
    public Sender sender(Outcomes outcomes) {
        Producer producer = furrow.producer();
        return sender(
                outcomes,
                (topic, sequence, body) -> producer.send(Message.to(topic).body(body)));
    }

    public Sender sender(Outcomes outcomes, Send how) {
        return new FurrowSender(row, how, outcomes);
    }

    @Override
    public Consumers consume(String group, int count, Supplier<Consumer<byte[]>> handlers) {
        return consume(group, count, UnaryOperator.identity(), handlers);
    }

    /** Listeners in a group, which ack every message. Each has its own connection, as a separate process would. */
    public Consumers consume(
            String group, int count, UnaryOperator<ConsumerBuilder> settings, Supplier<Consumer<byte[]>> handlers) {
        List<Furrow> clients = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            clients.add(Furrow.connect(NAME_SERVER));
        }
        List<Listener> listeners = new ArrayList<>();
        for (Furrow client : clients) {
            Consumer<byte[]> handler = handlers.get();
            listeners.add(settings.apply(client.consumer(group))
                    .topics(row.topicNames())
                    .listen(message -> handler.accept(message.body())));
        }
        return new Consumers() {
            @Override
            public long acked() {
                return listeners.stream().mapToLong(Listener::acked).sum();
            }

            @Override
            public void close() {
                listeners.forEach(Listener::close);
                clients.forEach(Furrow::close);
                listeners.forEach(listener -> listener.stopped().join());
            }
        };
    }

    @Override
    public ProcessHandle leader() throws IOException {
        String name = furrow.admin().clusterStatus().brokers().stream()
                .filter(broker -> broker.role() == ClusterStatus.Role.LEADER)
                .findFirst()
                .orElseThrow()
                .name();
        String pid = Files.readString(data(servers).resolve(name).resolve("furrow.pid"));
        return servers.process(Long.parseLong(pid.strip()));
    }

    @Override
    public void close() {
        furrow.close();
    }

    private static Path data(Servers servers) {
        return servers.data().resolve("furrow");
    }

    /** The distribution of the version that this benchmark was built with. */
    private static String launcher(Path root) throws IOException {
        Properties build = new Properties();
        try (Reader reader = Files.newBufferedReader(root.resolve("bench/target/maven-archiver/pom.properties"))) {
            build.load(reader);
        }
        return root.resolve("deploy/target/furrow-" + build.getProperty("version") + "/bin/furrow")
                .toString();
    }
}
