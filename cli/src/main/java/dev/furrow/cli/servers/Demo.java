package dev.furrow.cli.servers;

import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Progress;
import dev.furrow.cli.shell.Tasks;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.ClusterStatus;
import dev.furrow.client.Furrow;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Reader;
import dev.furrow.client.StoredMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/** Sends numbered messages through one queue to four consumers, kills the leader part-way, and checks each number. */
final class Demo {
    private static final String TOPIC = "orders";
    private static final int MESSAGES = 100_000;
    private static final int CONSUMERS = 4;
    /** Keeps the traffic a stream, which the kill then interrupts, and not one burst. */
    private static final int IN_FLIGHT = 1000;

    private final LocalCluster cluster;
    private final CompletableFuture<Void> allReceived = new CompletableFuture<>();
    private final BitSet received = new BitSet();
    private final int[] deliveries = new int[CONSUMERS];
    private int distinct;
    private int confirmed;
    private long lastConfirmedNanos;
    private long longestPauseNanos;

    Demo(LocalCluster cluster) {
        this.cluster = cluster;
    }

    void run() {
        try (Furrow furrow = Furrow.connect(cluster.server())) {
            furrow.admin().createTopic(TOPIC, 1);
            List<Listener> listeners = new ArrayList<>();
            for (int i = 0; i < CONSUMERS; i++) {
                int consumer = i;
                listeners.add(furrow.consumer("billing")
                        .topic(TOPIC)
                        .lease(Duration.ofSeconds(2))
                        .listen(delivery -> receive(consumer, Integer.parseInt(delivery.text()))));
            }
            listeners.forEach(listener -> listener.subscribed().join());
            Terminal.note("Sending %s through one queue to %d consumers ..."
                    .formatted(Terminal.count(MESSAGES, "message"), CONSUMERS));
            send(furrow);
            Terminal.note(leader(furrow) + " took over.");
            Tasks.await(allReceived, Connection.PATIENCE);
            listeners.forEach(Listener::close);
            report(isStoredInOrder(furrow));
        }
    }

    private void send(Furrow furrow) {
        String leader = leader(furrow);
        List<CompletableFuture<?>> sends = new ArrayList<>();
        try (Progress unused = new Progress("Sent", this::confirmed, false)) {
            for (int number = 0; number < MESSAGES; number++) {
                sends.add(furrow.producer()
                        .send(Message.to(TOPIC).body(Integer.toString(number)))
                        .thenRun(this::confirm));
                if (number >= IN_FLIGHT) {
                    sends.get(number - IN_FLIGHT).join();
                }
                if (number == MESSAGES / 2) {
                    Terminal.note("Killing the leader, %s, with SIGKILL after %s ..."
                            .formatted(leader, Terminal.count(confirmed(), "confirmation")));
                    cluster.child(leader).killAfter(Duration.ZERO);
                }
            }
            sends.forEach(CompletableFuture::join);
        }
    }

    private static String leader(Furrow furrow) {
        return furrow.admin().clusterStatus().brokers().stream()
                .filter(broker -> broker.role() == ClusterStatus.Role.LEADER)
                .map(ClusterStatus.Broker::name)
                .findFirst()
                .orElseThrow(() -> new CommandException("the shard has lost its leader: run the demo again"));
    }

    private static boolean isStoredInOrder(Furrow furrow) {
        int next = 0;
        try (Reader reader = furrow.reader(TOPIC).open()) {
            for (StoredMessage message : reader) {
                if (Integer.parseInt(message.text()) != next++) {
                    return false;
                }
            }
        }
        return next == MESSAGES;
    }

    private synchronized void confirm() {
        long nowNanos = System.nanoTime();
        if (confirmed++ > 0) {
            longestPauseNanos = Math.max(longestPauseNanos, nowNanos - lastConfirmedNanos);
        }
        lastConfirmedNanos = nowNanos;
    }

    private synchronized long confirmed() {
        return confirmed;
    }

    private synchronized void receive(int consumer, int number) {
        deliveries[consumer]++;
        if (!received.get(number)) {
            received.set(number);
            if (++distinct == MESSAGES) {
                allReceived.complete(null);
            }
        }
    }

    private synchronized void report(boolean storedInOrder) {
        line("sent", confirmed, storedInOrder ? "stored once each, in order" : "NOT stored once each and in order");
        line("received", distinct, "");
        int total = 0;
        for (int i = 0; i < CONSUMERS; i++) {
            line("  consumer " + (i + 1), deliveries[i], "");
            total += deliveries[i];
        }
        line("redelivered", total - distinct, "their acks had not been confirmed");
        line("longest pause", Duration.ofNanos(longestPauseNanos).toMillis(), "ms between confirmations");
        line("lost", confirmed - distinct, "");
        if (distinct < confirmed || !storedInOrder) {
            throw new CommandException("confirmed messages were lost, repeated or reordered: please report this bug");
        }
    }

    private static void line(String label, long number, String remark) {
        Terminal.print(String.format(Locale.ROOT, "%-14s%8d  %s", label, number, remark)
                .stripTrailing());
    }
}
