package dev.furrow.bench.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.bench.load.Bodies;
import java.util.Comparator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class KeyOrderTest {
    private final Bodies bodies = new Bodies(100);

    @Test
    void keysMayOvertakeEachOther() {
        KeyOrder order = new KeyOrder(10);

        LongStream.range(0, 100)
                .boxed()
                .sorted(Comparator.comparing(sequence -> Messaging.scatter(sequence, 10)))
                .forEach(sequence -> order.accept(bodies.make(sequence, 0)));

        assertThat(order.breaches()).isZero();
    }

    @Test
    void aSwapOrARepeatWithinAKeyIsABreach() {
        KeyOrder order = new KeyOrder(1);

        LongStream.of(0, 2, 1, 3, 3).forEach(sequence -> order.accept(bodies.make(sequence, 0)));

        assertThat(order.breaches()).isEqualTo(2);
    }
}
