package dev.furrow.deploy;

import static dev.furrow.deploy.Run.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.client.Furrow;
import dev.furrow.client.GroupDetail;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Message;
import dev.furrow.client.Reader;
import dev.furrow.client.StoredMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * {@link Teller} processes share one queue on 3 brokers, and move its money by atomic writes. Each fault comes while the
 * tellers are making progress, and is seen to leave a backlog behind.
 */
class MoneyIT {
    private static final int BACKLOG = 1000;
    private static final int PROGRESS = 50;

    private final Random random = new Random(1);
    private final Map<String, Long> deposits = new HashMap<>();
    private final List<Run> tellers = new ArrayList<>();
    private Shell shell;
    private Furrow sdk;

    @BeforeEach
    void startThreeBrokers(@TempDir Path folder) throws IOException {
        shell = new Shell(folder);
        shell.startCluster("--brokers", "3");
        sdk = Furrow.connect(shell.address(0));
        sdk.admin().createTopic("deposits", 1);
        sdk.admin().createTopic("savings", 4);
        sdk.admin().createTopic("fees", 1);
        sdk.admin().createGroup("tellers", GroupSettings.of().maxAttempts(1000).backoff(Duration.ofMillis(10)));
    }

    @AfterEach
    void killEverything() {
        shell.close();
        sdk.close();
    }

    @Test
    void totalsStayExactWhileLeadersAndTellersAreKilled() throws Exception {
        Run first = startTeller();
        Run second = startTeller();
        Run sleeper = startTeller();

        midRun(first, first::kill);
        midRun(sleeper, () -> shell.signal("STOP", sleeper));
        String oldLeader = Brokers.leader(sdk);
        midRun(second, () -> shell.kill(oldLeader));
        shell.furrow("broker --config data/" + oldLeader + "/furrow.yaml");
        Run third = startTeller();
        Brokers.awaitAllThree(sdk);

        // It wakes with leases that have long run out.
        shell.signal("CONT", sleeper);
        awaitProgress(sleeper);
        String newLeader = Brokers.leader(sdk);
        midRun(third, () -> {
            shell.kill(newLeader);
            third.kill();
        });

        await("every deposit acked")
                .pollInterval(Duration.ofMillis(200))
                .until(() -> group().subscriptions().get(0).queues().get(0).floor() == deposits.size());
        tellers.forEach(Run::kill);
        Map<String, Long> savings = ledger("savings");
        Map<String, Long> fees = ledger("fees");
        assertThat(savings.size()).isEqualTo(fees.size()).isEqualTo(deposits.size());
        deposits.forEach((number, cents) -> assertThat(savings.get(number) + fees.get(number))
                .as("deposit %s", number)
                .isEqualTo(cents));
        assertThat(total(savings) + total(fees)).isEqualTo(total(deposits));
        assertThat(total(fees))
                .as("the attempts, of which faults cut some short")
                .isGreaterThan(deposits.size());
        assertThat(group().dead()).isZero();
    }

    private interface Fault {
        void cause() throws Exception;
    }

    private void midRun(Run working, Fault fault) throws Exception {
        awaitProgress(working);
        topUp();
        fault.cause();
        // A teller may have made as many writes as it has handlers, and not have printed them.
        assertThat(moved() + tellers.size() * Teller.CONCURRENCY)
                .as("at most this many had moved")
                .isLessThan(deposits.size());
    }

    private void awaitProgress(Run teller) throws IOException {
        int before = teller.lines().size();
        await("a teller's progress").pollInSameThread().until(() -> {
            assertThat(teller.process().isAlive()).as(teller.stderr()).isTrue();
            topUp();
            return teller.lines().size() >= before + PROGRESS;
        });
    }

    private void topUp() throws IOException {
        List<CompletableFuture<?>> sends = new ArrayList<>();
        for (int wanted = moved() + BACKLOG; deposits.size() < wanted; ) {
            String number = Integer.toString(deposits.size());
            long cents = random.nextLong(1000, 1_000_000);
            deposits.put(number, cents);
            sends.add(sdk.producer().send(Message.to("deposits").key(number).body(Long.toString(cents))));
        }
        sends.forEach(CompletableFuture::join);
    }

    private int moved() throws IOException {
        int moved = 0;
        for (Run teller : tellers) {
            moved += teller.lines().size();
        }
        return moved;
    }

    private Run startTeller() throws IOException {
        Run teller = shell.java(Teller.class);
        tellers.add(teller);
        return teller;
    }

    private GroupDetail group() {
        return sdk.admin().group("tellers");
    }

    private Map<String, Long> ledger(String topic) {
        Map<String, Long> cents = new HashMap<>();
        try (Reader reader = sdk.reader(topic).open()) {
            for (StoredMessage message : reader) {
                assertThat(cents.put(message.key(), Long.valueOf(message.text())))
                        .as("an earlier copy of deposit %s in %s", message.key(), topic)
                        .isNull();
            }
        }
        return cents;
    }

    private static long total(Map<String, Long> cents) {
        return cents.values().stream().mapToLong(Long::longValue).sum();
    }
}
