package dev.furrow.deploy.faults;

import static com.google.common.base.Preconditions.checkState;
import static dev.furrow.deploy.Run.await;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.client.ConsumerBuilder;
import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.FurrowException;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Ordering;
import dev.furrow.client.Producer;
import dev.furrow.client.PullConsumer;
import dev.furrow.client.Reader;
import dev.furrow.client.SendException;
import dev.furrow.client.SendException.Outcome;
import dev.furrow.client.StoredMessage;
import dev.furrow.deploy.faults.History.Place;
import dev.furrow.deploy.faults.History.Sighting;
import dev.furrow.deploy.faults.Violations.Kind;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.Recorder;

/**
 * A producer and a group of consumers on one topic, through the public SDK, who tell a {@link History} all that they
 * see. The consumers fail a few messages, and sit on a few until their leases end.
 */
final class Traffic implements AutoCloseable {
    private static final int LEASE_MILLIS = 3000;
    private static final int PULLERS = 2;
    private static final int TROUBLE_ONE_IN = 1000;
    /** A listener asks ahead, so all that is known of a delivery is that it was asked for less than this ago. */
    private static final int LISTENER_LAG_MILLIS = 10_000;

    /** The topic exists, and the group gets its name. With {@code orderedKeys} above 0, it is ordered by key. */
    record Shape(String topic, int perSecond, int bodyBytes, int orderedKeys) {}

    final LongAdder confirmed = new LongAdder();
    final LongAdder failed = new LongAdder();
    /** How long sends have waited for their answers. */
    final Recorder latencyMillis = new Recorder(3);

    private final Furrow sdk;
    private final Shape shape;
    private final Violations violations;
    private final History history;
    private final Stopwatch clock = Stopwatch.createStarted();
    private final ExecutorService pullers = Executors.newFixedThreadPool(PULLERS);
    private final Listener listener;
    private final Producer producer;
    private final Pace pace;
    private volatile boolean draining;

    Traffic(Furrow sdk, Shape shape, Violations violations) {
        this.sdk = sdk;
        this.shape = shape;
        this.violations = violations;
        history = new History(shape.topic, shape.orderedKeys, violations);
        Ordering ordering = shape.orderedKeys > 0 ? Ordering.KEY : Ordering.NONE;
        sdk.admin()
                .createGroup(shape.topic, GroupSettings.of().ordering(ordering).maxAttempts(1000));
        for (int i = 0; i < PULLERS; i++) {
            pullers.execute(this::pull);
        }
        // It renews its leases, so their ends are unknown.
        listener = consumer().listen(delivery -> handle(delivery, now() - LISTENER_LAG_MILLIS, 0));
        producer = sdk.newProducer().build();
        pace = new Pace(shape.perSecond, this::send);
    }

    private void send() {
        int number = history.sending();
        int sent = now();
        Message.Builder message = Message.to(shape.topic);
        if (shape.orderedKeys > 0) {
            message.key(Integer.toString(number % shape.orderedKeys));
        }
        var unused = producer.send(message.body(body(number))).whenComplete((receipt, error) -> {
            latencyMillis.recordValue(now() - sent);
            (error == null ? confirmed : failed).increment();
            if (error == null) {
                history.confirmed(number, new Place(receipt.queue(), receipt.offset()));
            } else if (FurrowException.of(error) instanceof SendException e && e.outcome() == Outcome.REFUSED) {
                history.refused(number);
            }
        });
    }

    private ConsumerBuilder consumer() {
        return sdk.consumer(shape.topic).topic(shape.topic).lease(Duration.ofMillis(LEASE_MILLIS));
    }

    private void pull() {
        try (PullConsumer consumer = consumer().pull()) {
            while (!pullers.isShutdown()) {
                int asked = now();
                for (Delivery delivery : consumer.receive(2000, Duration.ofMillis(200))) {
                    if (!draining && isUnlucky()) {
                        history.delivered(sighting(delivery), asked, LEASE_MILLIS, now());
                    } else {
                        handle(delivery, asked, LEASE_MILLIS);
                    }
                }
            }
        } catch (RuntimeException e) {
            violations.add(Kind.NO_RECOVERY, "a consumer of " + shape.topic + " gave up: " + e);
        }
    }

    private void handle(Delivery delivery, int asked, int lease) {
        Sighting seen = sighting(delivery);
        history.delivered(seen, asked, lease, now());
        boolean ack = !isUnlucky();
        if (seen.number() >= 0) {
            history.settling(seen.number(), ack, now());
        }
        var unused = ack
                ? delivery.ack().thenRun(() -> history.ackConfirmed(seen.number(), now()))
                : delivery.fail(Duration.ofMillis(100));
    }

    private static boolean isUnlucky() {
        return ThreadLocalRandom.current().nextInt(TROUBLE_ONE_IN) == 0;
    }

    private byte[] body(int number) {
        ByteBuffer body = ByteBuffer.allocate(shape.bodyBytes);
        while (body.hasRemaining()) {
            body.putInt(number);
        }
        return body.array();
    }

    /** A body that was never sent has the number -1. */
    private Sighting sighting(StoredMessage message) {
        ByteBuffer body = message.bodyBuffer();
        int number = body.remaining() == shape.bodyBytes ? body.getInt(body.position()) : -1;
        return new Sighting(
                body.equals(ByteBuffer.wrap(body(number))) ? number : -1, new Place(message.queue(), message.offset()));
    }

    private int now() {
        return (int) clock.elapsed(TimeUnit.MILLISECONDS);
    }

    void awaitProgress() {
        long before = confirmed.sum();
        await("a confirmed send to " + shape.topic).until(() -> confirmed.sum() > before);
    }

    void stopSending() {
        draining = true;
        pace.close();
        producer.flush();
    }

    /** Waits until the group has acked all that the topic has, and checks the whole history. */
    void finish() {
        await("the group " + shape.topic + " at its end")
                .until(
                        () -> sdk.admin()
                                .group(shape.topic)
                                .subscriptions()
                                .get(0)
                                .queues(),
                        queues -> queues.stream().allMatch(queue -> queue.floor() == queue.end()));
        checkState(!listener.stopped().isDone(), "a listener gave up");
        close();
        history.finish();
    }

    /** For a topic that keeps everything. */
    void readBack() {
        try (Reader reader = sdk.reader(shape.topic).open()) {
            history.readBack(Iterables.transform(reader, this::sighting));
        }
    }

    @Override
    public void close() {
        pace.close();
        pullers.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(pullers);
        listener.close();
    }
}
