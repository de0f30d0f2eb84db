package dev.furrow.broker;

import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.broker.TestMessage.batchOf;

import dev.furrow.api.Runs;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Verdict;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The random choices of one run, which follow from its seed. */
final class ModelDice {
    /** Every lease and wait is a multiple of this, and so none ends in the shorter pause before a restart. */
    static final int TICK_MILLIS = 500;

    record Draft(QueueBatch.Builder batch, List<TestMessage> messages) {}

    final Random random;

    private final ModelShard model;
    private final TestClock clock;
    private long sequence;

    ModelDice(long seed, ModelShard model, TestClock clock) {
        random = new Random(seed);
        this.model = model;
        this.clock = clock;
    }

    List<Draft> drafts(int count) {
        return Stream.generate(this::draft).limit(count).toList();
    }

    ModelGroup.Receipt receipt(ModelGroup it) {
        return mostly(it.receipts.subList(Math.max(0, it.receipts.size() - 30), it.receipts.size()), it::holdsAny);
    }

    Settlement.Builder part(ModelGroup.Receipt receipt, Verdict verdict) {
        Settlement.Builder settlement = settlement(receipt.slice(), verdict);
        if (random.nextBoolean()) {
            long[] offsets = Runs.offsets(receipt.slice());
            int skipped = random.nextInt(offsets.length);
            Runs part = new Runs();
            Arrays.stream(offsets, skipped, skipped + 1 + random.nextInt(offsets.length - skipped))
                    .forEach(offset -> part.add(offset, offset + 1));
            settlement
                    .setOffset(part.offset())
                    .setCount((int) part.count())
                    .clearGaps()
                    .addAllGaps(part.gaps());
        }
        return settlement;
    }

    <T> T mostly(List<T> choices, Predicate<T> preferred) {
        List<T> best = choices.stream().filter(preferred).toList();
        return pick(best.isEmpty() || random.nextInt(5) == 0 ? choices : best);
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    int ticks(int most) {
        return (1 + random.nextInt(most)) * TICK_MILLIS;
    }

    private Draft draft() {
        int kind = random.nextInt(8);
        boolean idempotent = random.nextInt(4) == 0;
        List<TestMessage> messages = Stream.generate(this::nextMessage)
                .limit(kind < 4 || idempotent ? 1 : 1 + random.nextInt(5))
                .toList();
        ModelShard.QueueId queue = pick(List.copyOf(model.queues.keySet()));
        QueueBatch.Builder batch = batchOf(queue.topic(), queue.queue(), messages);
        switch (kind) {
            case 0 -> batch.setDelayMillis(ticks(20));
            case 1 -> batch.setDeliverAtMillis(clock.millis() + ticks(20) + random.nextInt(3) - 1);
            case 2, 3 -> batch.setTransaction(true);
            default -> {}
        }
        return new Draft(idempotent ? batch.setIdempotencyKey("i" + random.nextInt(3)) : batch, messages);
    }

    private TestMessage nextMessage() {
        return new TestMessage(
                ++sequence,
                "body " + sequence,
                pick(Arrays.asList("a", "b", "c", "d", null)),
                pick(Arrays.asList("red", "red", "blue", null)),
                Map.of());
    }
}
