package dev.furrow.nameserver;

import dev.furrow.api.ApiException;
import dev.furrow.api.Catalog;
import dev.furrow.api.Names;
import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Report;
import dev.furrow.v1.Role;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The last word of each broker, and the routes that follow from it. Knows no stream and no clock. Not thread-safe.
 *
 * <p>Invariant: every live broker has the catalog's cluster id, or has not learnt one yet.
 */
final class Roster {
    private record Entry(BrokerRoute route, List<BrokerRoute> peers, long clusterId, boolean live) {}

    private final Catalog catalog;
    private final Map<String, Entry> entries = new HashMap<>();

    Roster(Catalog catalog) {
        this.catalog = catalog;
    }

    /** Takes a checked report, or refuses it and changes nothing. Says whether the routes or the catalog changed. */
    boolean accept(Report report) {
        String name = report.getBroker().getName();
        long clusterId = report.getCatalog().getClusterId();
        if (entries.size() >= Reports.BROKERS_MAX && !entries.containsKey(name)) {
            makeRoom();
        }
        if (clusterId != catalog.stamp().getClusterId()) {
            meetOtherCluster(name, clusterId);
        }
        Entry entry = new Entry(report.getBroker(), report.getPeersList(), clusterId, true);
        boolean routesChanged = !entry.equals(entries.put(name, entry));
        boolean catalogChanged = catalog.apply(report.getCatalog());
        return routesChanged || catalogChanged;
    }

    void markDown(String name) {
        entries.computeIfPresent(name, (key, last) -> new Entry(last.route(), last.peers(), last.clusterId(), false));
    }

    /** Every known broker, by shard and name. */
    List<BrokerRoute> routes() {
        Map<Integer, BrokerRoute> leaders = new HashMap<>();
        for (Entry entry : entries.values()) {
            if (entry.live() && entry.route().getRole() == Role.ROLE_LEADER) {
                leaders.merge(entry.route().getShard(), entry.route(), (a, b) -> b.getTerm() > a.getTerm() ? b : a);
            }
        }
        Map<String, BrokerRoute> routes = new HashMap<>();
        for (Entry entry : entries.values()) {
            BrokerRoute route = entry.route();
            routes.put(route.getName(), withRole(route, shownRole(entry, route.equals(leaders.get(route.getShard())))));
            entry.peers().forEach(peer -> routes.putIfAbsent(peer.getName(), withRole(peer, Role.ROLE_DOWN)));
        }
        return routes.values().stream()
                .sorted(Comparator.comparing(BrokerRoute::getShard).thenComparing(BrokerRoute::getName))
                .toList();
    }

    private static Role shownRole(Entry entry, boolean leads) {
        if (!entry.live()) {
            return Role.ROLE_DOWN;
        }
        return switch (entry.route().getRole()) {
            case ROLE_LEADER -> leads ? Role.ROLE_LEADER : Role.ROLE_RECOVERING;
            case ROLE_FOLLOWER, ROLE_DOWN -> entry.route().getRole();
            case ROLE_RECOVERING, ROLE_UNSPECIFIED, UNRECOGNIZED -> Role.ROLE_RECOVERING;
        };
    }

    private static BrokerRoute withRole(BrokerRoute route, Role role) {
        return route.toBuilder().setRole(role).build();
    }

    private void meetOtherCluster(String name, long clusterId) {
        long current = catalog.stamp().getClusterId();
        if (current != 0 && entries.values().stream().anyMatch(e -> e.live() && e.clusterId() == current)) {
            if (clusterId == 0) {
                return;
            }
            throw new ApiException(
                    ErrorCode.WRONG_CLUSTER,
                    "broker %s is of cluster %x, and this name server serves cluster %x: check its name-servers setting"
                            .formatted(Names.quote(name), clusterId, current));
        }
        // No live broker vouches for the catalog. It goes even for a broker with no cluster yet, which would adopt it.
        catalog.clear();
        if (clusterId != 0) {
            catalog.apply(CatalogChanges.newBuilder().setClusterId(clusterId).build());
            entries.values().removeIf(e -> e.clusterId() != 0 && e.clusterId() != clusterId);
        }
    }

    private void makeRoom() {
        if (!entries.values().removeIf(entry -> !entry.live())) {
            throw new ApiException(
                    ErrorCode.TOO_LARGE, "this name server is at its limit of " + Reports.BROKERS_MAX + " brokers");
        }
    }
}
