package dev.furrow.bench.messaging;

import static dev.furrow.bench.messaging.Messaging.require;

import dev.furrow.bench.load.Measure;
import dev.furrow.bench.load.Outcome;
import dev.furrow.bench.load.Rig;
import dev.furrow.client.Admin;
import dev.furrow.client.AtomicWrite;
import dev.furrow.client.Delivery;
import dev.furrow.client.From;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Ordering;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.Transaction;
import java.util.List;

/** Times each feature that has no row of its own, with one message and with many. */
final class Features {
    private static final int SINGLES = 200;
    private static final int SQL_PASSES_ONE_IN = 10;

    private interface Feature {
        void time(Track track, Stopwatch watch) throws Exception;
    }

    private final Rig rig;
    private final int round;
    private final Outcome figures;

    private Features(Rig rig, int round, Outcome figures) {
        this.rig = rig;
        this.round = round;
        this.figures = figures;
    }

    /** Round 0 is the warm-up. */
    static void measure(Rig rig) throws Exception {
        for (int round = 0; round <= rig.plan().runs(); round++) {
            new Features(rig, round, round == 0 ? new Outcome() : rig.outcome()).timeAll();
        }
    }

    private void timeAll() throws Exception {
        GroupSettings plain = GroupSettings.of();
        time("idempotent", 50_000, plain, Features::idempotentSends);
        time("transactions", 10_000, plain, Features::transactions);
        time("atomic", 100_000, plain, this::atomicWrites);
        time("queue-order", 500_000, plain.ordering(Ordering.QUEUE), Features::queueOrder);
        time("sql", 200_000, plain, Features::sqlFilter);
        time("dead-letters", 20_000, plain.maxAttempts(1), Features::deadLetters);
        time("seek", 200_000, plain, Features::seek);
    }

    private void time(String name, int bulk, GroupSettings settings, Feature feature) throws Exception {
        try (Track track = new Track(rig, name + "-" + round, settings)) {
            feature.time(
                    track, new Stopwatch(rig.plan().sized(SINGLES), rig.plan().sized(bulk), figures));
            track.audit();
        }
    }

    private static void idempotentSends(Track track, Stopwatch watch) throws Exception {
        watch.repeat(count -> {
            List<Message> messages = track.make(count, (message, sequence) -> message.idempotencyKey("k-" + sequence));
            watch.time(Measure.IDEMPOTENT_ONE, Measure.IDEMPOTENT_BULK, () -> track.send(messages));
            require(track.send(messages).stream().allMatch(SendReceipt::isDuplicate), "a repeat was stored again");
            track.take(count);
        });
    }

    private static void transactions(Track track, Stopwatch watch) throws Exception {
        watch.repeat(count -> {
            List<Message> messages = track.make(count);
            watch.time(Measure.TRANSACTION_ONE, Measure.TRANSACTION_BULK, () -> {
                for (int from = 0; from < count; from += Track.WAVE) {
                    List<Message> wave = messages.subList(from, Math.min(count, from + Track.WAVE));
                    Track.all(Track.all(wave, track.furrow.producer()::prepare), Transaction::commit);
                }
            });
            track.take(count);
        });
    }

    /** The messages start on a track of their own, and reach the audited one only by atomic writes. */
    private void atomicWrites(Track output, Stopwatch watch) throws Exception {
        try (Track input = new Track(rig, output.name + "-input", GroupSettings.of())) {
            watch.repeat(count -> {
                input.send(output.make(count).stream()
                        .map(message -> Message.to(input.name).body(message.body()))
                        .toList());
                watch.time(
                        Measure.ATOMIC_ONE,
                        Measure.ATOMIC_BULK,
                        () -> input.pull(count, wave -> forward(wave, output)));
                output.take(count);
            });
            input.audit();
        }
    }

    private static void forward(List<Delivery> wave, Track output) {
        AtomicWrite write = output.furrow.atomic();
        for (Delivery delivery : wave) {
            write = write.send(Message.to(output.name).body(delivery.body())).ack(delivery);
        }
        write.commit().join();
    }

    private static void queueOrder(Track track, Stopwatch watch) throws Exception {
        KeyOrder order = new KeyOrder(1);
        try (Listener unused = track.listen(track.member(), order);
                Listener unusedRival = track.listen(track.member(), order)) {
            watch.repeat(count -> {
                List<Message> messages = track.make(count);
                watch.time(Measure.QUEUE_ORDER_ONE, Measure.QUEUE_ORDER_BULK, () -> {
                    track.send(messages);
                    track.awaitHeard(count);
                });
            });
        }
        require(order.breaches() == 0, order.breaches() + " messages came out of their queue's order");
    }

    /** The last message of each step passes, so its arrival shows that the filter has seen the others. */
    private static void sqlFilter(Track track, Stopwatch watch) throws Exception {
        try (Listener unused = track.listen(track.member().where("region LIKE 'eu-%' AND amount < 100"), body -> {})) {
            watch.repeat(count -> {
                int last = track.made() + count - 1;
                List<Message> messages = track.make(count, (message, sequence) -> {
                    int hundreds = (last - sequence) % SQL_PASSES_ONE_IN;
                    message.header("region", "eu-west").header("amount", Integer.toString(100 * hundreds + 50));
                    track.withheld.set(sequence, hundreds > 0);
                });
                watch.time(Measure.SQL_ONE, Measure.SQL_BULK, () -> {
                    track.send(messages);
                    track.awaitHeard((count - 1) / SQL_PASSES_ONE_IN + 1);
                });
            });
        }
    }

    private static void deadLetters(Track track, Stopwatch watch) throws Exception {
        Admin admin = track.furrow.admin();
        watch.repeat(count -> {
            track.send(track.make(count));
            watch.time(
                    Measure.DEAD_LETTER_ONE,
                    Measure.DEAD_LETTER_BULK,
                    () -> track.pull(count, wave -> Track.all(wave, delivery -> delivery.fail("no such account"))));
            long dead = admin.group(track.name).dead();
            require(dead == count, count + " failed messages made " + dead + " dead letters");
            watch.time(Measure.REDRIVE_ONE, Measure.REDRIVE_BULK, () -> {
                long redriven = admin.redrive(track.name);
                require(redriven == count, redriven + " of " + count + " dead letters were redriven");
                track.take(count);
            });
        });
    }

    private static void seek(Track track, Stopwatch watch) throws Exception {
        watch.repeat(count -> {
            From start = From.offset(track.made());
            track.send(track.make(count));
            track.pull(count, wave -> track.furrow.ack(wave).join());
            watch.time(Measure.SEEK_ONE, Measure.SEEK_BULK, () -> {
                track.furrow.admin().seek(track.name, track.name, start);
                track.take(count);
            });
        });
    }
}
