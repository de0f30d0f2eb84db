package dev.furrow.broker.route;

import dev.furrow.rpc.Address;
import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.Role;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** Evens out how many shards each host leads. All brokers see the same routes, so they agree on the next move. */
final class Spread {
    private Spread() {}

    /** A follower whose host leads at least two shards fewer than that of its leader. */
    static Optional<BrokerRoute> nextLeader(Collection<BrokerRoute> brokers) {
        List<BrokerRoute> leaders =
                brokers.stream().filter(it -> it.getRole() == Role.ROLE_LEADER).toList();
        ToLongFunction<BrokerRoute> load = broker ->
                leaders.stream().filter(it -> host(it).equals(host(broker))).count();
        return brokers.stream()
                .filter(broker -> broker.getRole() == Role.ROLE_FOLLOWER)
                .filter(follower -> leaders.stream()
                        .anyMatch(leader -> leader.getShard() == follower.getShard()
                                && load.applyAsLong(leader) >= load.applyAsLong(follower) + 2))
                .min(Comparator.comparingLong(load).thenComparing(BrokerRoute::getName));
    }

    private static String host(BrokerRoute broker) {
        return Address.parse(broker.getAddresses(0)).host();
    }
}
