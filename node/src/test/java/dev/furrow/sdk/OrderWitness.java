package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.client.Delivery;
import dev.furrow.client.Ordering;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Records what handlers saw of each key or queue, in messages whose bodies are rising numbers. */
final class OrderWitness {
    private final Ordering ordering;
    private final Map<Object, List<Integer>> seen = new HashMap<>();
    private final List<Integer> done = new ArrayList<>();

    OrderWitness(Ordering ordering) {
        this.ordering = ordering;
    }

    synchronized void tried(Delivery delivery) {
        seen.computeIfAbsent(ordering == Ordering.KEY ? delivery.key() : delivery.queue(), first -> new ArrayList<>())
                .add(Integer.valueOf(delivery.text()));
    }

    synchronized void done(Delivery delivery) {
        tried(delivery);
        done.add(Integer.valueOf(delivery.text()));
    }

    synchronized int count() {
        return done.size();
    }

    synchronized void assertEachOnceInOrder(int count) {
        seen.values().forEach(numbers -> assertThat(numbers).isSorted());
        assertThat(done.stream().sorted().toList())
                .isEqualTo(IntStream.range(0, count).boxed().toList());
    }
}
