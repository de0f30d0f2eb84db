package dev.furrow.bench.furrow;

import dev.furrow.bench.driver.Driver;
import dev.furrow.bench.driver.Row;
import dev.furrow.bench.driver.Servers;
import dev.furrow.bench.load.Rig;
import dev.furrow.client.ClusterStatus;
import dev.furrow.client.ConsumerBuilder;
import dev.furrow.client.Furrow;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.TopicSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The SDK with its defaults, connected to a {@link FurrowCluster}. */
public final class FurrowDriver implements Driver {
    /** Makes a message of a body, and sends it. */
    public interface Send {
        CompletableFuture<?> send(String topic, long sequence, byte[] body);
    }

    private final Row row;
    private final FurrowCluster cluster;
    private final List<String> topics;
    private Furrow furrow;

    private FurrowDriver(Row row, FurrowCluster cluster, List<String> topics, Furrow furrow) {
        this.row = row;
        this.cluster = cluster;
        this.topics = topics;
        this.furrow = furrow;
        TopicSettings keeping = TopicSettings.of().queues(row.queues);
        TopicSettings settings = row.recycles ? keeping.retentionBytes(row.queues * Row.RETAINED_BYTES) : keeping;
        topics.forEach(topic -> furrow.admin().createTopic(topic, settings));
    }

    public static Driver start(Row row, Servers servers, Path root, List<String> startOptions) throws Exception {
        FurrowCluster cluster = new FurrowCluster(row, servers, root, startOptions);
        cluster.start();
        return new FurrowDriver(row, cluster, row.topicNames(), cluster.connect());
    }

    /** The driver of a row that only Furrow runs. */
    public static FurrowDriver of(Rig rig) {
        return (FurrowDriver) rig.driver();
    }

    /** The same rig, with another way to send. */
    public static Rig sending(Rig rig, Send how) throws Exception {
        return rig.sendingBy(outcomes -> new FurrowSender(rig.row(), of(rig).topics, how, outcomes));
    }

    /** A driver for one more topic. It shares this one's connection, and needs no closing. */
    public FurrowDriver onNewTopic(String topic) {
        return new FurrowDriver(row, cluster, List.of(topic), furrow);
    }

    /** Ends a lone broker by this signal, starts it again and connects anew. Returns the time of that start. */
    public long restart(Consumer<ProcessHandle> signal) throws Exception {
        furrow.close();
        ProcessHandle broker = cluster.process(FurrowCluster.FIRST_BROKER);
        signal.accept(broker);
        broker.onExit().get();
        long launchedNanos = System.nanoTime();
        cluster.start();
        furrow = cluster.connect();
        return launchedNanos;
    }

    public FurrowCluster cluster() {
        return cluster;
    }

    public Furrow furrow() {
        return furrow;
    }

    @Override
    public Sender sender(Outcomes outcomes) {
        Send plain = (topic, sequence, body) ->
                furrow.producer().send(Message.to(topic).body(body));
        return new FurrowSender(row, topics, plain, outcomes);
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
            clients.add(cluster.connect());
        }
        List<Listener> listeners = new ArrayList<>();
        for (Furrow client : clients) {
            Consumer<byte[]> handler = handlers.get();
            listeners.add(settings.apply(client.consumer(group))
                    .topics(topics)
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
        return cluster.process(broker(ClusterStatus.Role.LEADER).name());
    }

    @Override
    public OptionalLong replicaLagBytes() {
        LongSummaryStatistics positions = furrow.admin().clusterStatus().brokers().stream()
                .mapToLong(ClusterStatus.Broker::dispatchPosition)
                .summaryStatistics();
        return OptionalLong.of(positions.getMax() - positions.getMin());
    }

    /** The first that has this role. */
    public ClusterStatus.Broker broker(ClusterStatus.Role role) {
        return furrow.admin().clusterStatus().brokers().stream()
                .filter(broker -> broker.role() == role)
                .findFirst()
                .orElseThrow();
    }

    @Override
    public void close() {
        furrow.close();
    }
}
