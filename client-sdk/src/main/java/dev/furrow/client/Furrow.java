package dev.furrow.client;

import dev.furrow.client.admin.ClusterAdmin;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Handles;
import dev.furrow.client.cluster.Meters;
import dev.furrow.client.cluster.MicrometerMeters;
import dev.furrow.client.consume.ConsumerSettings;
import dev.furrow.client.consume.Receipt;
import dev.furrow.client.consume.ReceiptDesk;
import dev.furrow.client.consume.Receipts;
import dev.furrow.client.hold.Holds;
import dev.furrow.client.produce.ProducerSettings;
import dev.furrow.client.produce.WriteDraft;
import dev.furrow.client.produce.Writer;
import dev.furrow.client.read.ReaderSettings;
import dev.furrow.rpc.Address;
import dev.furrow.security.Credentials;
import dev.furrow.v1.ErrorCode;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a cluster. It is safe for any thread, and one is enough for an application. Everything made from it
 * follows a failover unaided.
 *
 * <pre>{@code
 * try (Furrow furrow = Furrow.connect("localhost:7700")) {
 *     furrow.admin().ensureTopic("orders");
 *     furrow.producer().send(Message.to("orders").key("order-17").body(json)).join();
 *     Listener billing = furrow.consumer("billing").topic("orders").listen(delivery -> charge(delivery.text()));
 *     billing.stopped().join();
 * }
 * }</pre>
 */
public final class Furrow implements AutoCloseable {
    private final Cluster cluster;
    private final Interceptor interceptor;
    private final Handles consumers = new Handles();
    private final Handles producers = new Handles();
    private final Producer shared;
    private final Writer writer;
    private final ReceiptDesk desk;

    private Furrow(Cluster cluster, Interceptor interceptor) {
        this.cluster = cluster;
        this.interceptor = interceptor;
        shared = new ProducerSettings(cluster, producers, interceptor).build();
        writer = new Writer(cluster);
        desk = new ReceiptDesk(cluster);
    }

    /**
     * Connects to name servers or brokers, given as {@code host:port[,host:port]}.
     *
     * @throws FurrowException with UNAVAILABLE when all have refused, or none answers in 10 seconds
     */
    public static Furrow connect(String servers) {
        return builder(servers).connect();
    }

    public static Builder builder(String servers) {
        return new Builder(servers);
    }

    /** The producer that this connection's users share. It closes with the connection. */
    public Producer producer() {
        return shared;
    }

    /** Starts to describe a producer with a buffer and settings of its own. */
    public Producer.Builder newProducer() {
        return new ProducerSettings(cluster, producers, interceptor);
    }

    /** Starts to describe a consumer in {@code group}, which is created on first use. */
    public ConsumerBuilder consumer(String group) {
        return new ConsumerSettings(cluster, consumers, interceptor, group);
    }

    /** Starts to describe a reader, which has no group and stores nothing. */
    public Reader.Builder reader(String topic) {
        return new ReaderSettings(cluster, consumers, topic);
    }

    public Admin admin() {
        return new ClusterAdmin(cluster);
    }

    /** Acks all of {@code deliveries}, and completes once that is committed. */
    public CompletableFuture<Void> ack(List<? extends Delivery> deliveries) {
        return Futures.all(deliveries.stream().map(Delivery::ack).distinct().toList());
    }

    /** Settles by {@link Delivery#receipt()}, whichever connection received the messages. One bad receipt refuses all. */
    public Lease receipts(List<String> receipts) {
        return new Receipts(desk, receipts);
    }

    /**
     * Where the messages of {@code receipts} were received, unless that topic or group is gone. With {@link #topicOf},
     * it lets a service that acts for others check what they hand it.
     */
    public CompletableFuture<Set<Origin>> origins(List<String> receipts) {
        return cluster.threads().startForUser(() -> Receipt.origins(cluster.lookup(), receipts));
    }

    /** The topic of a delayed message's or a transaction's handle, unless that topic is gone. */
    public CompletableFuture<Optional<String>> topicOf(String handle) {
        return cluster.threads().startForUser(() -> new Holds(cluster).topicOf(handle));
    }

    /** Starts to describe sends and acks that are committed together or not at all. */
    public AtomicWrite atomic() {
        return interceptor.atomic(new WriteDraft(cluster, writer));
    }

    /** Drops a delayed message, by {@link SendReceipt#handle()}. Fails with ALREADY_DECIDED once it is in its queue. */
    public CompletableFuture<Void> recall(String handle) {
        return new Holds(cluster).recall(handle);
    }

    /** As {@link Transaction#commit()}, whichever connection prepared it. */
    public CompletableFuture<Committed> commit(String handle) {
        return new Holds(cluster).commit(handle);
    }

    /** As {@link Transaction#rollback()}, whichever connection prepared it. */
    public CompletableFuture<Void> rollback(String handle) {
        return new Holds(cluster).rollback(handle);
    }

    /**
     * Closes consumers and readers, flushes and closes producers, waits for atomic writes, and ends this connection's
     * threads. Any other call that is still open fails, such as a settlement by receipt. Called from a handler or a
     * callback, which it has to wait for, it returns at once and finishes in the background.
     */
    @Override
    public void close() {
        if (cluster.threads().isCurrent()) {
            new Thread(this::close, "furrow-close").start();
            return;
        }
        synchronized (this) {
            // Consumers go first, because their handlers may still send.
            consumers.close();
            producers.close();
            writer.close();
            cluster.close();
            desk.close();
        }
    }

    /** The settings of a connection. */
    public static final class Builder {
        private final String servers;
        private Duration timeout = Duration.ofSeconds(30);
        private Meters meters = Meters.NONE;
        private Interceptor interceptor = new Interceptor() {};
        private Credentials credentials = Credentials.NONE;
        private @Nullable String user;
        private String secret = "";

        private Builder(String servers) {
            this.servers = servers;
        }

        /** How long any operation waits for routes or a leader: 30 seconds by default, and at most 10 minutes. */
        public Builder timeout(Duration timeout) {
            Checks.within("a timeout", timeout, Duration.ofMillis(1), Cluster.TIMEOUT_MAX);
            this.timeout = timeout;
            return this;
        }

        /**
         * Has the connection count what it sends and receives, as {@code furrow.client.*}. Only an application that
         * calls this needs {@code io.micrometer:micrometer-core}.
         */
        public Builder meterRegistry(MeterRegistry registry) {
            meters = MicrometerMeters.of(registry);
            return this;
        }

        /** Uses TLS, and trusts the CA certificates in this PEM file in place of the JDK's. */
        public Builder tls(Path ca) {
            return credentials(trusting(ca));
        }

        /** Calls as this user. A secret travels only in TLS, so this turns that on. */
        public Builder user(String name, String secret) {
            Checks.name("user", name);
            user = name;
            this.secret = secret;
            return this;
        }

        /**
         * Not part of the API: it is how nodes and the {@code furrow} command show their own certificates.
         *
         * @hidden
         */
        @SuppressWarnings("InvalidBlockTag") // Javadoc knows that tag, and Error Prone does not.
        public Builder credentials(Credentials credentials) {
            this.credentials = credentials;
            return this;
        }

        private Credentials shown() {
            return user == null
                    ? credentials
                    : (credentials.tls() == null ? trusting(null) : credentials).as(user, secret);
        }

        private static Credentials trusting(@Nullable Path ca) {
            try {
                return Credentials.trusting(ca);
            } catch (IOException e) {
                throw new FurrowException(ErrorCode.INVALID_REQUEST, String.valueOf(e.getMessage()));
            }
        }

        /** Has it wrap the connection's producers, atomic writes and handlers, as for tracing. None by default. */
        public Builder interceptor(Interceptor interceptor) {
            this.interceptor = interceptor;
            return this;
        }

        public Furrow connect() {
            return new Furrow(
                    Cluster.connect(Checks.get(() -> Address.parseList(servers)), shown(), timeout, meters),
                    interceptor);
        }
    }
}
