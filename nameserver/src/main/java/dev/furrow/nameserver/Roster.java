package dev.furrow.nameserver;

import static java.util.Objects.requireNonNull;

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
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;

/**
 * The last word of each broker, and the routes that follow from it. Knows no stream and no clock. Not thread-safe.
 *
 * <p>Invariant: every live broker has the catalog's cluster id, or has not learnt one yet.
 */
final class Roster {
    private record Entry(BrokerRoute route, List<BrokerRoute> peers, long clusterId, boolean live) {
        boolean leads() {
            return live && route.getRole() == Role.ROLE_LEADER;
        }

        /** Whether {@code other} is of this broker's shard, and by its word no member. */
        boolean disowns(Entry other) {
            return other.route.getShard() == route.getShard()
                    && !other.equals(this)
                    && peers.stream().noneMatch(peer -> peer.getName().equals(other.route.getName()));
        }
    }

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
        if (entry.equals(spokesmen().get(entry.route().getShard())) && entry.leads()) {
            routesChanged |= entries.values().removeIf(other -> !other.live() && entry.disowns(other));
        }
        boolean catalogChanged = catalog.apply(report.getCatalog());
        return routesChanged || catalogChanged;
    }

    void markDown(String name) {
        entries.computeIfPresent(name, (key, last) -> new Entry(last.route(), last.peers(), last.clusterId(), false));
    }

    /** Every member of a shard, by shard and name. One that claims to lead is listed even if it is none. */
    List<BrokerRoute> routes() {
        Map<Integer, Entry> spokesmen = spokesmen();
        Map<String, BrokerRoute> routes = new HashMap<>();
        for (Entry entry : entries.values()) {
            BrokerRoute route = entry.route();
            Entry spokesman = requireNonNull(spokesmen.get(route.getShard()));
            if (!spokesman.leads() || !spokesman.disowns(entry) || entry.leads()) {
                routes.put(route.getName(), withRole(route, shownRole(entry, entry.equals(spokesman))));
            }
        }
        for (Entry spokesman : spokesmen.values()) {
            spokesman.peers().forEach(peer -> routes.putIfAbsent(peer.getName(), withRole(peer, Role.ROLE_DOWN)));
        }
        return routes.values().stream()
                .sorted(Comparator.comparing(BrokerRoute::getShard).thenComparing(BrokerRoute::getName))
                .toList();
    }

    /** For each shard, the broker that knows its members best: the leader, or else the one with the latest term. */
    private Map<Integer, Entry> spokesmen() {
        Comparator<Entry> authority = Comparator.comparing(Entry::leads)
                .thenComparingLong(entry -> entry.route().getTerm())
                .thenComparing(Entry::live);
        return entries.values().stream()
                .collect(Collectors.toMap(
                        entry -> entry.route().getShard(), entry -> entry, BinaryOperator.maxBy(authority)));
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
