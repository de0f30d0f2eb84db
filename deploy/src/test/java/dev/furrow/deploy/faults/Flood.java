package dev.furrow.deploy.faults;

import static com.google.common.base.Preconditions.checkState;
import static dev.furrow.deploy.Run.await;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.client.Furrow;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.SendException;
import dev.furrow.client.SendException.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * An impatient application that offers two messages of 1 MiB for each that is confirmed: twice what the broker
 * sustains, however fast that is. Each send has a thread, so none waits for another.
 */
final class Flood {
    /** Their buffers together are more than the broker takes in at a time. */
    private static final int PRODUCERS = 12;

    private static final int BUFFER_BYTES = 8 << 20;
    private static final Duration TIMEOUT = Duration.ofMillis(300);

    final Set<Integer> confirmed = ConcurrentHashMap.newKeySet();
    final Map<Integer, SendException> failed = new ConcurrentHashMap<>();

    private final String topic;
    private final byte[] body = new byte[1 << 20];
    private final ExecutorService senders = Executors.newCachedThreadPool();
    private final List<Producer> producers = new ArrayList<>();
    private int offered;

    /** Goes on until {@code messages} are confirmed and some are refused. A message's key is its number. */
    Flood(String server, String topic, int messages) {
        this.topic = topic;
        try (Furrow impatient = Furrow.builder(server).timeout(TIMEOUT).connect()) {
            while (producers.size() < PRODUCERS) {
                producers.add(impatient.newProducer().bufferBytes(BUFFER_BYTES).build());
            }
            await("refusals")
                    .atMost(Duration.ofMinutes(10))
                    .pollInterval(Duration.ofMillis(5))
                    .until(() -> {
                        offer();
                        return confirmed.size() >= messages
                                && !numbers(Outcome.REFUSED).isEmpty();
                    });
            senders.shutdown();
            Uninterruptibles.awaitTerminationUninterruptibly(senders);
        }
        checkState(confirmed.size() + failed.size() == offered, "some sends have no outcome");
    }

    private void offer() {
        while (offered < confirmed.size() + Math.max(confirmed.size(), failed.size() + PRODUCERS)) {
            int number = offered++;
            Message message = Message.to(topic).key(Integer.toString(number)).body(body);
            senders.execute(() -> {
                var unused = producers.get(number % PRODUCERS).send(message).whenComplete((receipt, error) -> {
                    if (error == null) {
                        confirmed.add(number);
                    } else {
                        failed.put(number, (SendException) FurrowException.of(error));
                    }
                });
            });
        }
    }

    Set<Integer> numbers(Outcome outcome) {
        return Maps.filterValues(failed, failure -> failure.outcome() == outcome)
                .keySet();
    }
}
