package dev.furrow.deploy.faults;

import static dev.furrow.deploy.Run.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Table;
import com.google.common.collect.TreeBasedTable;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.SendReceipt;
import dev.furrow.deploy.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Three brokers write 15 times what they retain, for 30 minutes or {@code -Dminutes}. A stopped group and a far timer
 * try to pin their log. The run is six periods, and no gauge's mean in a later one may be 10% above that in the second.
 * Means make like of like, since disk use and Raft's entries on the heap are sawtooths.
 */
class Soak {
    private static final Duration LENGTH = Duration.ofMinutes(Integer.getInteger("minutes", 30));
    private static final Duration RETENTION = LENGTH.dividedBy(15);
    private static final int PERIODS = 6;
    private static final int BASELINE = 1;
    private static final int SAMPLES_PER_PERIOD = 300;
    /** A sample of the heap costs a collection and a JVM. The stride is prime, so that it follows no sawtooth. */
    private static final int HEAP_STRIDE = 17;

    private static final List<String> BROKERS = List.of("broker-1", "broker-2", "broker-3");
    private static final int PER_SECOND = 1000;
    private static final byte[] BODY = new byte[1024];

    private final Table<String, Integer, LongSummaryStatistics> samples = TreeBasedTable.create();
    private final LongAdder sent = new LongAdder();
    private final LongAdder failed = new LongAdder();
    private final LongAdder retried = new LongAdder();
    /** Of the busy topic's one queue. */
    private final BitSet handledOffsets = new BitSet();

    private Shell shell;
    private Furrow sdk;

    @BeforeEach
    void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        shell = new Shell(folder);
        shell.export("FURROW_JAVA_OPTS", Gauge.JVM_FLAGS);
        shell.startCluster("--brokers", "3");
        sdk = Furrow.connect(shell.address(0));
        for (String topic : List.of("busy", "thin")) {
            shell.furrow("topic create " + topic + " --retention " + RETENTION.toSeconds() + "s")
                    .succeeds();
        }
        sdk.consumer("stopped").topic("thin").pull().receive(1, Duration.ZERO);
    }

    @AfterEach
    void stop() {
        shell.close();
        sdk.close();
    }

    @Test
    void nothingGrows() throws Exception {
        Producer producer = sdk.producer();
        SendReceipt far = producer.send(
                        Message.to("busy").delay(Duration.ofDays(365)).body("next year"))
                .join();
        sdk.consumer("workers").topic("busy").listen(this::handle);
        try (Pace busy = new Pace(PER_SECOND, this::sendBusy);
                Pace thin = new Pace(1, () -> send(Message.to("thin").body("unread")))) {
            sample();
        }
        producer.flush();
        List<String> grown = printAndCompare();

        assertThat(failed.sum()).as("failed sends").isZero();
        long thin = sdk.admin().topic("thin").messages();
        await("every busy message handled").until(() -> handled() == sent.sum() - thin);
        System.out.printf("%d messages, %d retries, %d MiB of bodies%n", sent.sum(), retried.sum(), handled() >> 10);
        assertThat(sdk.consumer("stopped").topic("thin").limit(thin).listen(unread -> {}))
                .satisfies(listener -> await("the stopped group's messages").until(() -> listener.acked() == thin));
        sdk.recall(far.handle()).join();
        assertThat(grown).as("what grew by 10% or more").isEmpty();
    }

    /** One in 50 is a timer of up to 5 seconds. */
    private void sendBusy() {
        Message.Builder message = Message.to("busy");
        long number = sent.sum();
        send((number % 50 == 0 ? message.delay(Duration.ofMillis(1 + number % 4999)) : message).body(BODY));
    }

    private void send(Message message) {
        sent.increment();
        var unused = sdk.producer().send(message).whenComplete((receipt, error) -> failed.add(error == null ? 0 : 1));
    }

    /** One in 100 fails at first. */
    private synchronized void handle(Delivery delivery) {
        if (delivery.offset() % 100 == 0 && delivery.attempt() == 1) {
            retried.increment();
            var unused = delivery.fail("not yet");
        } else {
            handledOffsets.set(Math.toIntExact(delivery.offset()));
        }
    }

    private synchronized long handled() {
        return handledOffsets.cardinality();
    }

    private void sample() throws Exception {
        Stopwatch elapsed = Stopwatch.createStarted();
        int count = PERIODS * SAMPLES_PER_PERIOD;
        for (int i = 0; i < count; i++) {
            Uninterruptibles.sleepUninterruptibly(
                    LENGTH.multipliedBy(i + 1).dividedBy(count).minus(elapsed.elapsed()));
            for (Gauge gauge : Gauge.values()) {
                for (String broker : gauge != Gauge.HEAP || i % HEAP_STRIDE == 0 ? BROKERS : List.<String>of()) {
                    samples.row(gauge.label + " " + broker)
                            .computeIfAbsent(i / SAMPLES_PER_PERIOD, period -> new LongSummaryStatistics())
                            .accept(gauge.read(shell.pid(broker), shell.path("data/" + broker)));
                }
            }
            if ((i + 1) % SAMPLES_PER_PERIOD == 0 && i + 1 < count) {
                printAndCompare();
            }
        }
    }

    /** Prints the means so far, and gives the rows that grew too much. */
    private List<String> printAndCompare() {
        System.out.printf("%n%-30s", "mean up to minute");
        samples.columnKeySet()
                .forEach(period -> System.out.printf("%9.1f", (period + 1.0) * LENGTH.toMinutes() / PERIODS));
        System.out.printf("%9s%n", "growth");
        List<String> grown = new ArrayList<>();
        samples.rowMap().forEach((row, periods) -> {
            double[] means = periods.values().stream()
                    .mapToDouble(LongSummaryStatistics::getAverage)
                    .toArray();
            double growth = IntStream.range(BASELINE + 1, means.length)
                    .mapToDouble(period -> 100 * (means[period] / means[BASELINE] - 1))
                    .max()
                    .orElse(0);
            System.out.printf("%-30s", row);
            Arrays.stream(means).forEach(mean -> System.out.printf("%9.0f", mean));
            System.out.printf("%+8.1f%%%n", growth);
            if (growth >= 10) {
                grown.add(row);
            }
        });
        return grown;
    }
}
