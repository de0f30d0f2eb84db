package dev.furrow.deploy.rocketmq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.furrow.client.Furrow;
import dev.furrow.client.Reader;
import dev.furrow.client.StoredMessage;
import dev.furrow.deploy.Run;
import dev.furrow.deploy.Shell;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.rocketmq.client.apis.ClientConfiguration;
import org.apache.rocketmq.client.apis.ClientConfigurationBuilder;
import org.apache.rocketmq.client.apis.ClientException;
import org.apache.rocketmq.client.apis.ClientServiceProvider;
import org.apache.rocketmq.client.apis.consumer.FilterExpression;
import org.apache.rocketmq.client.apis.consumer.MessageListener;
import org.apache.rocketmq.client.apis.consumer.PushConsumer;
import org.apache.rocketmq.client.apis.consumer.SimpleConsumer;
import org.apache.rocketmq.client.apis.message.MessageBuilder;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.apache.rocketmq.client.apis.producer.Producer;
import org.apache.rocketmq.client.apis.producer.ProducerBuilder;

/** What one story has: a topic and a group of its own name, Furrow's SDK, and RocketMQ's clients, which use TLS. */
final class Stage implements AutoCloseable {
    static final ClientServiceProvider ROCKETMQ = ClientServiceProvider.loadService();
    static final Duration LONG = Duration.ofMinutes(5);

    final Furrow sdk;
    final String endpoints;
    final String name;

    /** Whether the gateway that the clients start on is still there after {@link #failover}. */
    final boolean gatewaySurvives;

    private final Runnable midway;
    private final List<Closeable> clients = new ArrayList<>();

    Stage(Furrow sdk, String endpoints, String name, boolean gatewaySurvives, Runnable midway) {
        this.sdk = sdk;
        this.endpoints = endpoints;
        this.name = name;
        this.gatewaySurvives = gatewaySurvives;
        this.midway = midway;
        sdk.admin().createTopic(name, 1);
    }

    static String gateway(Shell shell, int broker) {
        return shell.address(10 * broker + 9);
    }

    /** Returns when the leader is dead or frozen, and before there is a new one. A lone broker lives on. */
    void failover() {
        midway.run();
    }

    ClientConfigurationBuilder settings() {
        return ClientConfiguration.newBuilder().setEndpoints(endpoints).setRequestTimeout(Duration.ofSeconds(20));
    }

    <C extends Closeable> C own(C client) {
        clients.add(client);
        return client;
    }

    /** Closes a client before the story's end. */
    void close(Closeable client) throws IOException {
        clients.remove(client);
        client.close();
    }

    ProducerBuilder newProducer() {
        return ROCKETMQ.newProducerBuilder().setClientConfiguration(settings().build());
    }

    Producer producer() throws ClientException {
        return own(newProducer().setTopics(name).build());
    }

    MessageBuilder message(String body) {
        return ROCKETMQ.newMessageBuilder().setTopic(name).setBody(body.getBytes(UTF_8));
    }

    SimpleConsumer simple() throws ClientException {
        return simple(settings(), name, name, FilterExpression.SUB_ALL);
    }

    SimpleConsumer simple(ClientConfigurationBuilder settings, String group, String topic, FilterExpression filter)
            throws ClientException {
        return own(ROCKETMQ.newSimpleConsumerBuilder()
                .setClientConfiguration(settings.build())
                .setConsumerGroup(group)
                .setAwaitDuration(Duration.ofSeconds(1))
                .setSubscriptionExpressions(new HashMap<>(Map.of(topic, filter)))
                .build());
    }

    PushConsumer push(FilterExpression filter, MessageListener listener) throws ClientException {
        return push(settings(), filter, listener);
    }

    PushConsumer push(ClientConfigurationBuilder settings, FilterExpression filter, MessageListener listener)
            throws ClientException {
        return own(ROCKETMQ.newPushConsumerBuilder()
                .setClientConfiguration(settings.build())
                .setConsumerGroup(name)
                .setConsumptionThreadCount(4)
                .setSubscriptionExpressions(Map.of(name, filter))
                .setMessageListener(listener)
                .build());
    }

    static List<MessageView> receive(SimpleConsumer consumer, int count) {
        return receive(consumer, count, LONG);
    }

    static List<MessageView> receive(SimpleConsumer consumer, int count, Duration lease) {
        List<MessageView> received = new ArrayList<>();
        Run.await(count + " messages").until(() -> {
            received.addAll(consumer.receive(count - received.size(), lease));
            return received.size() == count;
        });
        return received;
    }

    static String text(MessageView message) {
        return UTF_8.decode(message.getBody()).toString();
    }

    static List<String> texts(List<MessageView> messages) {
        return messages.stream().map(Stage::text).toList();
    }

    List<StoredMessage> stored() {
        try (Reader reader = sdk.reader(name).open()) {
            return Lists.newArrayList(reader);
        }
    }

    void awaitAllAcked() {
        Run.await("the acks of " + name)
                .untilAsserted(() -> assertThat(sdk.admin().group(name).subscriptions())
                        .flatMap(subscription -> subscription.queues())
                        .isNotEmpty()
                        .allMatch(queue -> queue.floor() == queue.end()));
    }

    /** Side by side, since each takes seconds. */
    @Override
    public void close() throws Exception {
        ExecutorService closers = Executors.newCachedThreadPool();
        List<Future<?>> closed = new ArrayList<>();
        for (Closeable client : clients) {
            closed.add(closers.submit(() -> {
                client.close();
                return client;
            }));
        }
        closers.shutdown();
        for (var each : closed) {
            each.get();
        }
    }
}
