package dev.furrow.cli.messages;

import dev.furrow.client.Delivery;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;

/** The traffic of {@code perf}. Latency runs from when a message was due, so a stall counts against all it delays. */
final class Load {
    /** Bodies are cut from this much noise, so that a batch does not compress by repeating one. */
    private static final int NOISE_BYTES = 1 << 20;

    private static final long POLL_NANOS = 1_000_000;

    private final String topic;
    private final int bodyBytes;
    private final long count;
    private final long rate;
    private final Meter confirmed = new Meter("confirmed");
    private final Meter received = new Meter("received");

    /** A {@code rate} of 0 sends as fast as the cluster takes it. */
    Load(String topic, int bodyBytes, long count, long rate) {
        this.topic = topic;
        this.bodyBytes = bodyBytes;
        this.count = count;
        this.rate = rate;
    }

    Meter confirmed() {
        return confirmed;
    }

    Meter received() {
        return received;
    }

    /** Sends until the count or {@code stop}, and waits for the confirmations. Throws the first failure. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback passes on any failure.
    void send(Producer producer, CompletableFuture<Void> stop) {
        byte[] noise = new byte[NOISE_BYTES + bodyBytes];
        ThreadLocalRandom.current().nextBytes(noise);
        Message.Builder to = Message.to(topic);
        CompletableFuture<Void> failed = new CompletableFuture<>();
        long startNanos = System.nanoTime();
        for (long sent = 0; sent < count && !stop.isDone() && !failed.isDone(); sent++) {
            long dueNanos = rate == 0 ? System.nanoTime() : waitUntil(startNanos + (long) (sent * 1e9 / rate));
            int from = (int) (sent * bodyBytes % NOISE_BYTES);
            byte[] body = Arrays.copyOfRange(noise, from, from + bodyBytes);
            ByteBuffer.wrap(body).putLong(dueNanos);
            producer.send(to.body(body)).whenComplete((receipt, error) -> {
                if (error == null) {
                    confirmed.record(dueNanos);
                } else {
                    failed.completeExceptionally(error);
                }
            });
        }
        producer.flush();
        failed.getNow(null);
    }

    void receive(Delivery delivery) {
        received.record(delivery.bodyBuffer().getLong());
    }

    /** Waits until all that was confirmed has arrived, or nothing has for {@code patience}. */
    boolean awaitReceived(Duration patience) {
        long seen = -1;
        long deadlineNanos = 0;
        while (received.count() < confirmed.count()) {
            if (received.count() != seen) {
                seen = received.count();
                deadlineNanos = System.nanoTime() + patience.toNanos();
            } else if (System.nanoTime() - deadlineNanos > 0) {
                return false;
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
        return true;
    }

    private static long waitUntil(long dueNanos) {
        for (long left = dueNanos - System.nanoTime(); left > 0; left = dueNanos - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
        return dueNanos;
    }

    /** The count, rate and latency of messages at one stage. */
    static final class Meter {
        private final String name;
        private final Histogram micros = new Histogram(3);
        private long firstDueNanos;
        private long lastNanos;

        private Meter(String name) {
            this.name = name;
        }

        private synchronized void record(long dueNanos) {
            lastNanos = System.nanoTime();
            if (count() == 0 || dueNanos - firstDueNanos < 0) {
                firstDueNanos = dueNanos;
            }
            micros.recordValue((lastNanos - dueNanos) / 1000);
        }

        String name() {
            return name;
        }

        synchronized long count() {
            return micros.getTotalCount();
        }

        synchronized long perSecond() {
            return Math.round(count() * 1e9 / Math.max(1, lastNanos - firstDueNanos));
        }

        synchronized double millisAt(double percentile) {
            return micros.getValueAtPercentile(percentile) / 1000.0;
        }
    }
}
