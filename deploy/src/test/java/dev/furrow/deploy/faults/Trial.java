package dev.furrow.deploy.faults;

import static dev.furrow.deploy.Run.await;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import dev.furrow.client.ClusterStatus.Broker;
import dev.furrow.client.FurrowException;
import dev.furrow.deploy.Shell;
import dev.furrow.deploy.faults.Traffic.Shape;
import dev.furrow.deploy.faults.Violations.Kind;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.awaitility.core.ConditionTimeoutException;

/** A {@link Shard} under load, which goes through faults one at a time and must be whole again after each. */
final class Trial implements AutoCloseable {
    /** Its short retention has bases written and segments freed all the time. */
    private static final Shape BRIEF = new Shape("brief", 4500, 128, 0);
    /** It is thin enough to be carried forward, and is read back at the end. */
    private static final Shape KEPT = new Shape("kept", 1000, 4, 1000);

    private record Aftermath(long slowestSendMillis, long wholeAfterMillis) {}

    final Violations violations = new Violations();

    private final Shard shard;
    private final Traffic kept;
    private final List<Traffic> traffic;
    private final Stopwatch loaded;
    private final ListMultimap<String, Aftermath> aftermaths =
            MultimapBuilder.treeKeys().arrayListValues().build();
    private Broker leader;

    Trial(Shell shell) throws Exception {
        shard = new Shard(shell);
        shell.furrow("topic create brief --queues 2 --retention 2s").succeeds();
        shard.sdk.admin().createTopic(KEPT.topic(), 2);
        kept = new Traffic(shard.sdk, KEPT, violations);
        traffic = List.of(kept, new Traffic(shard.sdk, BRIEF, violations));
        loaded = Stopwatch.createStarted();
        awaitWhole();
    }

    /** Ends early if the shard does not recover. Prints each fault as it comes, and the results. */
    void run(List<Fault> faults, boolean rollingRestart) throws Exception {
        boolean recovered = true;
        try {
            for (Fault fault : faults) {
                inflict(fault);
            }
            if (rollingRestart) {
                restartEach();
            }
            loaded.stop();
            note("draining");
            traffic.forEach(Traffic::stopSending);
            traffic.forEach(Traffic::finish);
            for (int broker : Shard.BROKERS) {
                note("reading back from " + Shard.name(broker));
                shard.sdk.admin().transferLeader(Shard.name(broker));
                kept.readBack();
            }
        } catch (IllegalStateException | ConditionTimeoutException | FurrowException e) {
            violations.add(Kind.NO_RECOVERY, e.getMessage());
            recovered = false;
        }
        traffic.forEach(Traffic::close);
        note("comparing the logs");
        shard.compareLogs(recovered, violations);
        shard.checkNoneStopped(violations);
        note("done");
        print();
    }

    long confirmedPerSecond() {
        return 1000 * total(each -> each.confirmed) / loaded.elapsed(TimeUnit.MILLISECONDS);
    }

    long failedSends() {
        return total(each -> each.failed);
    }

    private void inflict(Fault fault) throws Exception {
        int leading = Shard.number(leader);
        int follower = Shard.othersThan(leading).get(fault.pick());
        int target = fault.onLeader() ? leading : follower;
        note("%3d broker-%d %s".formatted(aftermaths.size() + 1, target, fault));
        switch (fault.type()) {
            case SIGKILL, WIPED_DISK -> {
                shard.kill(target);
                if (fault.type() == Fault.Type.WIPED_DISK) {
                    shard.wipe(target);
                }
                endure(fault);
                shard.start(target);
            }
            case SIGSTOP -> {
                shard.signal("STOP", target);
                endure(fault);
                shard.signal("CONT", target);
            }
            case ONE_WAY_PARTITION, TWO_WAY_PARTITION -> {
                int opposite = fault.onLeader() ? follower : leading;
                for (int other : fault.partial() ? List.of(opposite) : Shard.othersThan(target)) {
                    shard.network.cut(fault.directions(target, other));
                }
                await("stalled bytes").until(shard.network::isStalling);
                endure(fault);
                shard.network.heal(fault.reset());
            }
        }
        recover(fault.label());
    }

    private static void endure(Fault fault) throws InterruptedException {
        Thread.sleep(fault.length().toMillis());
    }

    /** The leader goes last, so that it hands over to a broker that has just come back. */
    private void restartEach() throws Exception {
        int first = Shard.number(leader);
        for (int broker : Iterables.concat(Shard.othersThan(first), List.of(first))) {
            String label = "SIGTERM of " + (broker == Shard.number(leader) ? "the leader" : "a follower");
            shard.terminate(broker);
            shard.start(broker);
            recover(label);
        }
    }

    private void recover(String label) {
        Stopwatch recovering = Stopwatch.createStarted();
        awaitWhole();
        long slowest = traffic.stream()
                .mapToLong(each -> each.latencyMillis.getIntervalHistogram().getMaxValue())
                .max()
                .orElseThrow();
        aftermaths.put(label, new Aftermath(slowest, recovering.elapsed(TimeUnit.MILLISECONDS)));
    }

    private void awaitWhole() {
        shard.awaitWhole();
        traffic.forEach(Traffic::awaitProgress);
        leader = shard.awaitWhole();
    }

    private long total(Function<Traffic, LongAdder> counter) {
        return traffic.stream().map(counter).mapToLong(LongAdder::sum).sum();
    }

    private static void note(String step) {
        System.out.printf("%tT %s%n", LocalTime.now(ZoneId.systemDefault()), step);
    }

    private void print() {
        String row = "%-32s %5s %26s %26s%n";
        System.out.printf(row, "fault", "count", "slowest send: median, max", "whole after: median, max");
        aftermaths
                .asMap()
                .forEach((label, all) -> System.out.printf(
                        row,
                        label,
                        all.size(),
                        spread(all, Aftermath::slowestSendMillis),
                        spread(all, Aftermath::wholeAfterMillis)));
        System.out.printf(
                "%d messages confirmed in %d s (%d msg/s), %d sends failed, %d terms%nviolations: %s%n",
                total(each -> each.confirmed),
                loaded.elapsed(TimeUnit.SECONDS),
                confirmedPerSecond(),
                failedSends(),
                leader.term(),
                violations);
    }

    private static String spread(Collection<Aftermath> all, ToLongFunction<Aftermath> millis) {
        long[] sorted = all.stream().mapToLong(millis).sorted().toArray();
        return "%.1f s, %.1f s".formatted(sorted[sorted.length / 2] / 1e3, sorted[sorted.length - 1] / 1e3);
    }

    @Override
    public void close() {
        traffic.forEach(Traffic::close);
        shard.close();
    }
}
