package dev.furrow.deploy.faults;

import dev.furrow.deploy.faults.Network.Direction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * One thing that goes wrong with one broker.
 *
 * @param length how long the broker stays dead, stopped or cut off
 * @param pick chooses among the followers
 * @param deaf in a one-way partition, what is sent to the broker stalls, and not what it sends
 * @param partial a partition parts it from one other broker only, and a follower from its leader
 * @param reset a partition ends by breaking the stalled connections, and not by delivering late
 */
record Fault(Type type, boolean onLeader, Duration length, int pick, boolean deaf, boolean partial, boolean reset) {
    /** Longer than the timeouts of lanes and keep-alives, and than the retention of the busy topic. */
    private static final Duration LONG = Duration.ofSeconds(12);

    private static final int LONG_EVERY = 20;
    private static final List<Type> ALL = List.of(Type.values());

    enum Type {
        SIGKILL,
        SIGSTOP,
        ONE_WAY_PARTITION,
        TWO_WAY_PARTITION,
        WIPED_DISK
    }

    /** Every five faults have each type once. A type hits the leader and a follower in turns. */
    static List<Fault> plan(long seed, int count) {
        Random random = new Random(seed);
        List<Type> types = new ArrayList<>(ALL);
        List<Fault> plan = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            if (i % types.size() == 0) {
                Collections.shuffle(types, random);
            }
            Type type = types.get(i % types.size());
            // A restart takes seconds by itself. The others are sometimes shorter than an election timeout.
            boolean restarts = type == Type.SIGKILL || type == Type.WIPED_DISK;
            Duration length = Duration.ofMillis(restarts ? random.nextInt(500) : random.nextInt(500, 3500));
            plan.add(new Fault(
                    type,
                    (i / types.size() + ALL.indexOf(type)) % 2 == 0,
                    (i + 1) % LONG_EVERY == 0 ? LONG : length,
                    random.nextInt(2),
                    random.nextBoolean(),
                    random.nextInt(4) == 0,
                    random.nextBoolean()));
        }
        return plan;
    }

    /** Cuts the leader off from both followers, for long enough that they elect another. */
    static Fault partitionOfLeader(Type type) {
        return new Fault(type, true, Duration.ofSeconds(5), 0, true, false, true);
    }

    /** The directions that a partition cuts between its target and another broker. */
    List<Direction> directions(int target, int other) {
        Direction out = new Direction(target, other);
        return type == Type.TWO_WAY_PARTITION ? List.of(out, out.reversed()) : List.of(deaf ? out.reversed() : out);
    }

    String label() {
        return type + (onLeader ? " of the leader" : " of a follower");
    }
}
