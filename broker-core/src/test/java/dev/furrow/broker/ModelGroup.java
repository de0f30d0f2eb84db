package dev.furrow.broker;

import static dev.furrow.broker.TestClient.settlement;
import static dev.furrow.v1.MessageState.MESSAGE_STATE_DEAD;
import static dev.furrow.v1.MessageState.MESSAGE_STATE_DONE;
import static dev.furrow.v1.MessageState.MESSAGE_STATE_LEASED;
import static dev.furrow.v1.MessageState.MESSAGE_STATE_READY;
import static dev.furrow.v1.MessageState.MESSAGE_STATE_RETRYING;
import static dev.furrow.v1.Ordering.ORDERING_KEY;
import static dev.furrow.v1.Ordering.ORDERING_QUEUE;
import static dev.furrow.v1.Verdict.VERDICT_ACK;
import static dev.furrow.v1.Verdict.VERDICT_EXTEND;
import static dev.furrow.v1.Verdict.VERDICT_REJECT;
import static dev.furrow.v1.Verdict.VERDICT_RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.api.Runs;
import dev.furrow.v1.Group;
import dev.furrow.v1.GroupStanding;
import dev.furrow.v1.MessageState;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Where a group should stand, with one object for each message and no ranges, indexes or timers. */
final class ModelGroup {
    static final int BACKOFF_MILLIS = 1000;

    static final class Standing {
        final ModelShard.Stored stored;
        MessageState state = MESSAGE_STATE_READY;
        int attempts;
        long lease;
        boolean redriven;
        /** The full length of its lease or wait, and when that ends. */
        long millis;

        long dueMillis;

        Standing(ModelShard.Stored stored) {
            this.stored = stored;
        }

        String key() {
            return stored.message().key();
        }

        boolean sharesKey(Standing other) {
            return key() != null && key().equals(other.key());
        }
    }

    record Letter(Standing of, int attempts) {}

    /** A slice that a consumer got, and how many seeks its queue had seen by then. */
    record Receipt(Slice slice, int seeks) {}

    final Group definition;
    final List<Letter> letters = new ArrayList<>();
    final List<Receipt> receipts = new ArrayList<>();
    /** The only tag that passes, or null. */
    final String tag;

    boolean paused;

    private final TestClock clock;
    private final Map<ModelShard.QueueId, List<Standing>> queues = new HashMap<>();
    private final Map<ModelShard.QueueId, Integer> seeks = new HashMap<>();
    /** The queues whose holder has had a failure, and so tries nothing more that it holds. */
    private final Set<ModelShard.QueueId> failed = new HashSet<>();

    private int redriven;

    ModelGroup(Group definition, String tag, TestClock clock) {
        this.definition = definition;
        this.tag = tag;
        this.clock = clock;
    }

    int id() {
        return definition.getId();
    }

    List<Standing> queue(ModelShard.QueueId id) {
        return queues.computeIfAbsent(id, unused -> new ArrayList<>());
    }

    void add(ModelShard.Stored stored) {
        Standing standing = new Standing(stored);
        queue(stored.queue()).add(standing);
        reset(standing, true);
    }

    boolean passes(Standing it) {
        return tag == null || tag.equals(it.stored.message().tag());
    }

    /** What a new consumer may be given from a queue now, oldest first. */
    private List<Standing> available(ModelShard.QueueId id) {
        List<Standing> unacked = unacked(id);
        List<Standing> claimed =
                unacked.stream().filter(it -> it.state != MESSAGE_STATE_READY).toList();
        Set<String> keys = new HashSet<>();
        Predicate<Standing> inOrder = switch (definition.getOrdering()) {
            // A redriven message has lost its place among those of its key, but it too waits for the key's holder.
            case ORDERING_KEY ->
                it -> it.key() == null
                        || ((it.redriven || keys.add(it.key()))
                                && claimed.stream().noneMatch(it::sharesKey));
            case ORDERING_QUEUE -> it -> claimed.isEmpty();
            default -> it -> true;
        };
        return unacked.stream()
                .filter(it -> !paused && it.state == MESSAGE_STATE_READY)
                .filter(inOrder)
                .toList();
    }

    /** The broker may choose among queues, and among keys. All else about a pull's answer is fixed. */
    void pulled(List<Slice> slices, int max, int leaseMillis) {
        Map<ModelShard.QueueId, List<Standing>> available = new HashMap<>();
        queues.keySet().forEach(id -> available.put(id, new ArrayList<>(available(id))));
        int total = available.values().stream().mapToInt(List::size).sum();
        List<Received> all = Received.all(slices);
        assertThat(all)
                .as("a pull when %d are available", total)
                .hasSizeBetween(Math.min(1, total), Math.min(max, total));
        for (Received received : all) {
            List<Standing> choice = available.get(queueOf(received.slice()));
            Standing it = queue(queueOf(received.slice())).get((int) received.offset());
            int place = choice.indexOf(it);
            assertThat(place)
                    .as("the place of %s among the available", received)
                    .isBetween(0, definition.getOrdering() == ORDERING_KEY ? total : 0);
            choice.removeIf(other -> other == it || (definition.getOrdering() == ORDERING_KEY && it.sharesKey(other)));
            assertThat(received.body()).isEqualTo(it.stored.message().body());
            assertThat(received.attempt()).as("the attempt of %s", received).isEqualTo(++it.attempts);
            assertThat(received.slice().getInTurn()).isEqualTo(definition.getOrdering() == ORDERING_QUEUE);
            failed.remove(it.stored.queue());
            it.lease = received.slice().getLease();
            wait(it, MESSAGE_STATE_LEASED, leaseMillis);
        }
        slices.forEach(slice -> receipts.add(new Receipt(slice, seeks.getOrDefault(queueOf(slice), 0))));
    }

    /** Whether the settlement's lease still runs on all of its messages. */
    boolean holds(Settlement settlement) {
        return range(settlement).stream().allMatch(it -> isUnder(it, settlement));
    }

    boolean holdsAny(Receipt receipt) {
        Settlement whole = settlement(receipt.slice, VERDICT_ACK).build();
        return range(whole).stream().anyMatch(it -> isUnder(it, whole));
    }

    /** Says whether it had its effect on every message. */
    boolean settle(Receipt receipt, Settlement settlement) {
        return settle(receipt, settlement, letters.size());
    }

    /** As part of a request, whose dead letters, from {@code firstLetter} on, an ack can still prevent. */
    boolean settle(Receipt receipt, Settlement settlement, int firstLetter) {
        if (settlement.getVerdict() == VERDICT_ACK) {
            boolean counts = receipt.seeks == seeks.getOrDefault(queueOf(receipt.slice), 0);
            if (counts) {
                range(settlement).forEach(it -> it.state = MESSAGE_STATE_DONE);
                letters.subList(firstLetter, letters.size())
                        .removeIf(letter -> range(settlement).contains(letter.of));
            }
            return counts;
        }
        boolean whole = holds(settlement);
        range(settlement).stream().filter(it -> isUnder(it, settlement)).forEach(it -> change(it, settlement));
        return whole;
    }

    void onTime() {
        for (ModelShard.QueueId id : queues.keySet()) {
            List<Standing> unacked = unacked(id);
            for (Standing it : unacked) {
                if (it.state == MESSAGE_STATE_READY || it.dueMillis > clock.millis()) {
                    continue;
                }
                boolean expired = it.state == MESSAGE_STATE_LEASED;
                boolean tried =
                        definition.getOrdering() != ORDERING_QUEUE || (it == unacked.get(0) && !failed.contains(id));
                it.state = MESSAGE_STATE_READY;
                if (expired && !tried) {
                    it.attempts--;
                } else if (expired) {
                    fail(it, false);
                }
            }
        }
    }

    void onRestart() {
        failed.clear();
        queues.values().forEach(queue -> queue.forEach(it -> wait(it, it.state, it.millis)));
    }

    void seek(ModelShard.QueueId id, Predicate<ModelShard.Stored> wanted) {
        seeks.merge(id, 1, Integer::sum);
        queue(id).forEach(it -> reset(it, wanted.test(it.stored)));
    }

    /** The letters that have not been redriven. */
    List<Letter> dead() {
        return letters.subList(redriven, letters.size());
    }

    /** Says how many return. One that a seek has brought back does not return twice. */
    int redrive() {
        List<Standing> returning = dead().stream()
                .map(Letter::of)
                .filter(it -> it.state == MESSAGE_STATE_DONE)
                .distinct()
                .toList();
        for (Standing it : returning) {
            reset(it, true);
            it.redriven = true;
        }
        redriven = letters.size();
        return returning.size();
    }

    /** As {@code Find} should show it. */
    GroupStanding standing(Standing it) {
        GroupStanding.Builder shown =
                GroupStanding.newBuilder().setGroupId(id()).setState(it.state);
        if (it.state != MESSAGE_STATE_DONE) {
            shown.setAttempts(it.attempts);
        } else if (dead().stream().anyMatch(letter -> letter.of == it)) {
            shown.setState(MESSAGE_STATE_DEAD);
        }
        return shown.build();
    }

    List<Standing> unacked(ModelShard.QueueId id) {
        return queue(id).stream().filter(it -> it.state != MESSAGE_STATE_DONE).toList();
    }

    @Override
    public String toString() {
        return definition.getName();
    }

    private void change(Standing it, Settlement settlement) {
        Verdict verdict = settlement.getVerdict();
        if (verdict == VERDICT_EXTEND) {
            wait(it, MESSAGE_STATE_LEASED, settlement.getMillis());
        } else if (verdict == VERDICT_RELEASE) {
            it.state = MESSAGE_STATE_READY;
            it.attempts--;
        } else {
            wait(
                    it,
                    MESSAGE_STATE_RETRYING,
                    settlement.hasMillis() ? settlement.getMillis() : BACKOFF_MILLIS << (it.attempts - 1));
            fail(it, verdict == VERDICT_REJECT);
        }
    }

    private void fail(Standing it, boolean rejected) {
        failed.add(it.stored.queue());
        if (rejected || it.attempts >= definition.getMaxAttempts()) {
            it.state = MESSAGE_STATE_DONE;
            letters.add(new Letter(it, it.attempts));
        }
    }

    private void reset(Standing it, boolean wanted) {
        it.state = wanted && passes(it) ? MESSAGE_STATE_READY : MESSAGE_STATE_DONE;
        it.attempts = 0;
        it.redriven = false;
    }

    private void wait(Standing it, MessageState state, long millis) {
        it.state = state;
        it.millis = millis;
        it.dueMillis = clock.millis() + millis;
    }

    private List<Standing> range(Settlement settlement) {
        List<Standing> queue = queue(new ModelShard.QueueId(settlement.getTopicId(), settlement.getQueue()));
        return Runs.of(settlement.getOffset(), settlement.getCount(), settlement.getGapsList()).stream()
                .flatMap(run -> queue.subList((int) run.from(), (int) run.to()).stream())
                .toList();
    }

    private static boolean isUnder(Standing it, Settlement settlement) {
        return it.state == MESSAGE_STATE_LEASED && it.lease == settlement.getLease();
    }

    private static ModelShard.QueueId queueOf(Slice slice) {
        return new ModelShard.QueueId(slice.getTopicId(), slice.getQueue());
    }
}
