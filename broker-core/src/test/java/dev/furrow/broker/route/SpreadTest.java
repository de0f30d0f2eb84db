package dev.furrow.broker.route;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.Role;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SpreadTest {
    @Test
    void leadersMoveOneAtATimeUntilTheHostsAreEven() {
        String[] leaders = {"a", "a", "a", "a"};
        for (int move = 0; move < 2; move++) {
            BrokerRoute next = Spread.nextLeader(routes(leaders, "")).orElseThrow();
            leaders[next.getShard() - 1] = next.getName().substring(0, 1);
        }
        assertThat(leaders).containsExactlyInAnyOrder("a", "a", "b", "c");
        assertThat(Spread.nextLeader(routes(leaders, ""))).isEmpty();
    }

    @Test
    void nothingMovesForOneShardOrToAHostThatIsDown() {
        assertThat(Spread.nextLeader(routes(new String[] {"a"}, ""))).isEmpty();
        assertThat(Spread.nextLeader(routes(new String[] {"a", "a", "b"}, "c"))).isEmpty();
    }

    /** Each shard has a broker on each of the hosts a, b and c. */
    private static List<BrokerRoute> routes(String[] leaders, String down) {
        List<BrokerRoute> routes = new ArrayList<>();
        for (int shard = 1; shard <= leaders.length; shard++) {
            for (String host : List.of("a", "b", "c")) {
                Role other = host.equals(down) ? Role.ROLE_DOWN : Role.ROLE_FOLLOWER;
                routes.add(BrokerRoute.newBuilder()
                        .setName(host + shard)
                        .setShard(shard)
                        .addAddresses(host + ":" + shard)
                        .setRole(host.equals(leaders[shard - 1]) ? Role.ROLE_LEADER : other)
                        .build());
            }
        }
        return routes;
    }
}
