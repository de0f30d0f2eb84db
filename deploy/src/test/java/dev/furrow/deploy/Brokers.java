package dev.furrow.deploy;

import static dev.furrow.deploy.Run.await;

import dev.furrow.client.ClusterStatus.Broker;
import dev.furrow.client.ClusterStatus.Role;
import dev.furrow.client.Furrow;
import java.util.List;

/** Watches a shard of 3 brokers through the SDK, as polling with commands would starve them of CPU. */
public final class Brokers {
    private Brokers() {}

    public static String leader(Furrow sdk) {
        return await("a leader")
                .until(() -> inRole(sdk, Role.LEADER), names -> names.size() == 1)
                .get(0);
    }

    public static void awaitAllThree(Furrow sdk) {
        await("a leader and 2 followers")
                .until(() -> inRole(sdk, Role.FOLLOWER).size() == 2
                        && inRole(sdk, Role.LEADER).size() == 1);
    }

    private static List<String> inRole(Furrow sdk, Role role) {
        return sdk.admin().clusterStatus().brokers().stream()
                .filter(broker -> broker.role() == role)
                .map(Broker::name)
                .toList();
    }
}
