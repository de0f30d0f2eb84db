package dev.furrow.broker;

import static dev.furrow.broker.TestClient.assertFails;
import static dev.furrow.broker.TestClient.assertRefused;
import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.broker.TestClient.soon;
import static dev.furrow.v1.ErrorCode.ALREADY_DECIDED;
import static dev.furrow.v1.ErrorCode.LEASE_LOST;
import static dev.furrow.v1.Ordering.ORDERING_KEY;
import static dev.furrow.v1.Ordering.ORDERING_NONE;
import static dev.furrow.v1.Ordering.ORDERING_QUEUE;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_EXTEND;
import static dev.furrow.v1.Verdict.VERDICT_FAIL;
import static dev.furrow.v1.Verdict.VERDICT_REJECT;
import static dev.furrow.v1.Verdict.VERDICT_RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.FormatMethod;
import dev.furrow.v1.CreateTopicRequest;
import dev.furrow.v1.Ordering;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.QueueBatch;
import dev.furrow.v1.Remark;
import dev.furrow.v1.ResolveResponse;
import dev.furrow.v1.SeekRequest;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Subscribe;
import dev.furrow.v1.Verdict;
import dev.furrow.v1.WriteRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Takes random steps on a broker and on a model, and compares them after each. For a longer run set {@code
 * -Dmodel.seeds=100} or {@code -Dmodel.steps=5000}, and to repeat one, {@code -Dmodel.seed=17 -Dmodel.seeds=1}.
 */
@Timeout(value = 1, unit = TimeUnit.HOURS)
class ModelTest extends OneBrokerTest {
    private static final List<Ordering> ORDERINGS = List.of(ORDERING_NONE, ORDERING_KEY, ORDERING_QUEUE);
    private static final List<Verdict> VERDICTS = List.of(
            VERDICT_ACK,
            VERDICT_ACK,
            VERDICT_ACK,
            VERDICT_ACK,
            VERDICT_FAIL,
            VERDICT_FAIL,
            VERDICT_RELEASE,
            VERDICT_EXTEND,
            VERDICT_REJECT);

    private interface Step {
        void take() throws IOException;
    }

    private final ModelShard model = new ModelShard(clock);
    private final List<Integer> topics = new ArrayList<>();
    private final List<String> history = new ArrayList<>();
    private ModelDice dice;

    static LongStream seeds() {
        long first = Long.getLong("model.seed", 1);
        return LongStream.range(first, first + Long.getLong("model.seeds", 3));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void theBrokerDoesWhatTheModelDoes(long seed) {
        dice = new ModelDice(seed, model, clock);
        List<Step> steps = new ArrayList<>();
        steps.addAll(Collections.nCopies(14, this::send));
        steps.addAll(Collections.nCopies(26, this::pull));
        steps.addAll(Collections.nCopies(28, this::settle));
        steps.addAll(Collections.nCopies(8, () -> advance(dice.ticks(6))));
        steps.addAll(Collections.nCopies(6, this::resolve));
        steps.addAll(Collections.nCopies(6, this::write));
        steps.addAll(Collections.nCopies(2, this::seek));
        steps.addAll(Collections.nCopies(3, this::pauseOrResume));
        steps.addAll(Collections.nCopies(3, this::redrive));
        steps.addAll(Collections.nCopies(2, this::find));
        steps.addAll(Collections.nCopies(2, this::restartSomehow));
        try {
            define(ORDERINGS.get(Math.floorMod(seed, ORDERINGS.size())));
            for (int i = Integer.getInteger("model.steps", 300); i > 0; i--) {
                dice.pick(steps).take();
                comparison().ofCounts();
            }
            comparison().ofEverything();
            drain();
        } catch (AssertionError | IOException | RuntimeException e) {
            throw new AssertionError(
                    "seed %d, after these steps:%n%s%nseed %d: %s"
                            .formatted(seed, String.join("\n", history), seed, e.getMessage()),
                    e);
        }
    }

    private void define(Ordering ofFiltered) {
        for (int queues = 1; queues <= 2; queues++) {
            CreateTopicRequest.Builder request =
                    CreateTopicRequest.newBuilder().setName("topic-" + queues).setQueues(queues);
            request.getIdempotencyWindowBuilder()
                    .setSeconds(ModelShard.WINDOW_MILLIS / 1000)
                    .setNanos(ModelShard.WINDOW_MILLIS % 1000 * 1_000_000);
            int id = client.admin.createTopic(request.build()).getId();
            topics.add(id);
            IntStream.range(0, queues)
                    .forEach(queue -> model.queues.put(new ModelShard.QueueId(id, queue), new ArrayList<>()));
        }
        for (Ordering ordering : ORDERINGS) {
            model.groups.add(new ModelGroup(
                    client.createGroup(ordering.name(), ordering, 2 + dice.random.nextInt(2)), null, clock));
        }
        model.groups.add(new ModelGroup(client.createGroup("red." + ofFiltered, ofFiltered, 2), "red", clock));
        model.groups.forEach(it -> pull(it, 1, ModelDice.TICK_MILLIS));
    }

    private void send() {
        List<ModelDice.Draft> drafts = dice.drafts(1 + dice.random.nextInt(3));
        note("send %s", describe(drafts));
        stored(drafts, client.send(batches(drafts)));
    }

    private void pull() {
        pull(dice.pick(model.groups), 1 + dice.random.nextInt(8), dice.ticks(16));
    }

    private List<Slice> pull(ModelGroup it, int max, int leaseMillis) {
        Subscribe.Builder subscribe = client.subscribe(it.id(), topics.get(0))
                .addTopicIds(topics.get(1))
                .setLeaseMillis(leaseMillis);
        if (it.tag != null) {
            subscribe.getFilterBuilder().addTags(it.tag);
        }
        List<Slice> slices = client.pull(subscribe, max);
        note("%s pulls %d for %d ms: %s", it, max, leaseMillis, Received.all(slices));
        it.pulled(slices, max, leaseMillis);
        return slices;
    }

    private void settle() {
        ModelGroup it = dice.pick(model.groups);
        List<Settlement.Builder> settlements = new ArrayList<>();
        List<Integer> lost = new ArrayList<>();
        int firstLetter = it.letters.size();
        for (int i = 0, count = it.receipts.isEmpty() ? 0 : 1 + dice.random.nextInt(3); i < count; i++) {
            ModelGroup.Receipt receipt = dice.receipt(it);
            Settlement.Builder settlement = dice.part(receipt, dice.pick(VERDICTS));
            if (settlement.getVerdict() == VERDICT_EXTEND
                    || (settlement.getVerdict() == VERDICT_FAIL && dice.random.nextBoolean())) {
                settlement.setMillis(dice.ticks(10));
            }
            settlements.add(settlement);
            note("%s settles%s %s", it, i == 0 ? "" : " in the same request", describe(settlement));
            if (!it.settle(receipt, settlement.build(), firstLetter)) {
                lost.add(i);
            }
        }
        assertThat(client.settle(it.id(), settlements.toArray(Settlement.Builder[]::new))
                        .getLostList())
                .as("lost")
                .isEqualTo(lost);
    }

    private void write() {
        ModelGroup it = dice.pick(model.groups);
        Map<ModelGroup.Receipt, Settlement.Builder> acks = new LinkedHashMap<>();
        for (int i = it.receipts.isEmpty() ? 0 : dice.random.nextInt(3); i > 0; i--) {
            acks.computeIfAbsent(dice.receipt(it), receipt -> dice.part(receipt, VERDICT_ACK));
        }
        List<ModelDice.Draft> drafts = dice.drafts(dice.random.nextInt(3) + (acks.isEmpty() ? 1 : 0));
        note(
                "%s writes %s with %s",
                it,
                describe(drafts),
                acks.values().stream().map(ModelTest::describe).toList());
        WriteRequest request = client.writeRequest(it.id(), List.copyOf(acks.values()), batches(drafts));
        ProduceResponse response = client.broker.write(request);
        assertThat(client.broker.write(request)).as("a repeat").isEqualTo(response);
        if (acks.values().stream().allMatch(ack -> it.holds(ack.build()))) {
            acks.forEach((receipt, ack) -> it.settle(receipt, ack.build()));
            stored(drafts, response);
        } else {
            assertRefused(LEASE_LOST, response);
            // The broker may have renewed the leases that were still running. An extension removes that doubt.
            acks.forEach((receipt, ack) -> {
                ack.setVerdict(VERDICT_EXTEND).setMillis(dice.ticks(10));
                note("%s settles %s", it, describe(ack));
                assertThat(client.settle(it.id(), ack).getLostList().isEmpty())
                        .isEqualTo(it.settle(receipt, ack.build()));
            });
        }
    }

    private void resolve() {
        if (model.held.isEmpty()) {
            return;
        }
        ModelShard.Held it = dice.mostly(model.held, ModelShard.Held::isOpen);
        boolean commit = it.isTransaction() && dice.random.nextInt(3) > 0;
        note("%s %s", commit ? "commit" : "drop", it.message.id());
        if (!model.resolve(it, commit)) {
            assertFails(ALREADY_DECIDED, () -> client.resolve(it.hold, commit));
        } else if (commit) {
            assertThat(client.resolve(it.hold, true))
                    .extracting(ResolveResponse::getQueue, ResolveResponse::getOffset, ResolveResponse::getTimeMillis)
                    .containsExactly(it.queue.queue(), it.stored.offset(), it.stored.timeMillis());
        } else {
            client.resolve(it.hold, false);
        }
    }

    private void advance(int millis) {
        note("%d ms pass", millis);
        clock.advance(Duration.ofMillis(millis));
        model.onTime();
        client.notice(group);
        // Due messages and dead letters are stored a moment after the broker has noticed the time.
        soon().untilAsserted(comparison()::ofCounts);
    }

    private void seek() {
        ModelGroup it = dice.pick(model.groups);
        ModelShard.QueueId one = dice.pick(List.copyOf(model.queues.keySet()));
        SeekRequest.Builder request = client.seekRequest(it.id(), one.topic());
        if (dice.random.nextBoolean()) {
            request.setQueue(one.queue());
        }
        if (dice.random.nextBoolean()) {
            request.setOffset(Math.max(0, model.queues.get(one).size() + 2 - dice.random.nextInt(20)));
        } else {
            request.setTimeMillis(
                    dice.pick(List.of(0L, Long.MAX_VALUE, clock.millis(), clock.millis() - dice.ticks(20))));
        }
        note("%s seeks %s", it, request.clone().clearCatalog().toString().replace('\n', ' '));
        client.admin.seek(request.build());
        for (ModelShard.QueueId id : model.queues.keySet()) {
            if (request.hasQueue() ? id.equals(one) : id.topic() == one.topic()) {
                it.seek(
                        id,
                        stored -> stored.offset() >= request.getOffset()
                                && stored.timeMillis() >= request.getTimeMillis());
            }
        }
    }

    private void pauseOrResume() {
        ModelGroup it = dice.mostly(model.groups, candidate -> candidate.paused);
        setPaused(it, !it.paused);
    }

    private void setPaused(ModelGroup it, boolean paused) {
        note("%s %s", it, paused ? "pauses" : "resumes");
        client.setPaused(it.definition.getName(), paused);
        it.paused = paused;
    }

    private void redrive() {
        ModelGroup it = dice.mostly(model.groups, candidate -> !candidate.dead().isEmpty());
        note("%s redrives", it);
        assertThat(client.redrive(it.id())).isEqualTo(it.redrive());
    }

    private void find() {
        List<ModelShard.Stored> all = comparison().all().toList();
        if (!all.isEmpty()) {
            ModelShard.Stored it = dice.pick(all);
            note("find %s", it.message().id());
            comparison()
                    .ofFound(
                            client.findRequest(it.queue().topic())
                                    .setId(it.message().id()),
                            List.of(it));
        }
    }

    private void restartSomehow() throws IOException {
        advance(50); // An unordered group logs its leases this much later.
        client.notice(group);
        if (dice.random.nextBoolean()) {
            note("restart");
            restart();
        } else {
            note("restart without state");
            restartWithoutState();
        }
        model.groups.forEach(ModelGroup::onRestart);
        comparison().ofEverything();
    }

    /** Nothing is stuck: with time and acks, every group finishes every message. */
    private void drain() {
        advance(60_000);
        for (ModelGroup it : model.groups) {
            setPaused(it, false);
            for (List<Slice> slices = pull(it, 1000, ModelDice.TICK_MILLIS);
                    !slices.isEmpty();
                    slices = pull(it, 1000, ModelDice.TICK_MILLIS)) {
                client.settle(
                        it.id(),
                        slices.stream()
                                .map(slice -> settlement(slice, VERDICT_ACK))
                                .toArray(Settlement.Builder[]::new));
                Lists.reverse(it.receipts)
                        .subList(0, slices.size())
                        .forEach(receipt -> it.settle(
                                receipt,
                                settlement(receipt.slice(), VERDICT_ACK).build()));
            }
            assertThat(model.queues.keySet()).allMatch(id -> it.unacked(id).isEmpty());
        }
        comparison().ofEverything();
    }

    private void stored(List<ModelDice.Draft> drafts, ProduceResponse response) {
        assertThat(response.getRefusalsList()).isEmpty();
        Map<Integer, Remark> remarks =
                response.getRemarksList().stream().collect(Collectors.toMap(Remark::getBatch, remark -> remark));
        for (int i = 0; i < drafts.size(); i++) {
            model.send(
                    drafts.get(i).batch(),
                    drafts.get(i).messages(),
                    response.getOffsets(i),
                    remarks.getOrDefault(i, Remark.getDefaultInstance()));
        }
    }

    private ModelComparison comparison() {
        return new ModelComparison(model, client);
    }

    @FormatMethod
    private void note(String format, Object... values) {
        history.add(String.format(format, values));
    }

    private static QueueBatch.Builder[] batches(List<ModelDice.Draft> drafts) {
        return drafts.stream().map(ModelDice.Draft::batch).toArray(QueueBatch.Builder[]::new);
    }

    private static List<String> describe(List<ModelDice.Draft> drafts) {
        return drafts.stream()
                .map(draft -> draft.batch().clone().clearBatch().toString().replace('\n', ' ')
                        + draft.messages().stream()
                                .map(it -> it.sequence() + " " + it.key() + " " + it.tag())
                                .toList())
                .toList();
    }

    private static String describe(Settlement.Builder settlement) {
        return settlement.toString().replace('\n', ' ');
    }
}
