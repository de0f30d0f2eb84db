package dev.furrow.bench.messaging;

import dev.furrow.bench.load.Bodies;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/** Checks that each key's sequences rise, over all handlers. A message's key is {@link Messaging#scatter}'s. */
final class KeyOrder implements Consumer<byte[]> {
    private final AtomicLongArray lowestNext;
    private final LongAdder breaches = new LongAdder();

    KeyOrder(int keys) {
        lowestNext = new AtomicLongArray(keys);
    }

    @Override
    public void accept(byte[] body) {
        long sequence = Bodies.claimedSequence(body);
        if (lowestNext.getAndSet(Messaging.scatter(sequence, lowestNext.length()), sequence + 1) > sequence) {
            breaches.increment();
        }
    }

    long breaches() {
        return breaches.sum();
    }
}
