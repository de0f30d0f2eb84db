package dev.furrow.broker.raft;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** What a leader's lanes know of its followers. Empty on a follower. For any thread. */
final class Followers {
    /** One follower, while a lane to it is open. */
    interface Follower {
        String peerId();

        /** Whether it has answered within an election timeout, and can be sent what it lacks. */
        boolean isLive();

        long matchIndex();

        /** Whether its log is down to its reserve. */
        boolean isFull();
    }

    private final Map<String, Follower> open = new ConcurrentHashMap<>();
    private final Runnable onChange;

    Followers(Runnable onChange) {
        this.onChange = onChange;
    }

    void add(Follower follower) {
        open.put(follower.peerId(), follower);
    }

    void remove(Follower follower) {
        open.remove(follower.peerId(), follower);
        changed();
    }

    /** A follower has run out of room, or has some again. */
    void changed() {
        onChange.run();
    }

    boolean isLive(String peerId) {
        return live(List.of(peerId)).findAny().isPresent();
    }

    /** Whether a commit needs a follower that is full. */
    boolean lackRoom(List<String> voters) {
        return live(voters).anyMatch(Follower::isFull)
                && !isMajority(live(voters).filter(follower -> !follower.isFull()), voters);
    }

    boolean allLiveHave(long index) {
        return open.values().stream().allMatch(follower -> !follower.isLive() || follower.matchIndex() >= index);
    }

    /** The peer id of the voter that could lead soonest, and has room if any has. */
    Optional<String> successor(List<String> voters) {
        return live(voters)
                .max(Comparator.comparing((Follower it) -> !it.isFull()).thenComparingLong(Follower::matchIndex))
                .map(Follower::peerId);
    }

    private Stream<Follower> live(List<String> voters) {
        return open.values().stream().filter(follower -> voters.contains(follower.peerId()) && follower.isLive());
    }

    private static boolean isMajority(Stream<Follower> besideLeader, List<String> voters) {
        return 2 * (1 + besideLeader.count()) > voters.size();
    }
}
