package dev.furrow.client.cluster;

import com.google.common.collect.Lists;
import dev.furrow.api.Catalog;
import dev.furrow.api.Names;
import dev.furrow.api.Placement;
import dev.furrow.client.FurrowException;
import dev.furrow.client.cluster.Directory.Stamped;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Group;
import dev.furrow.v1.Topic;
import io.grpc.MethodDescriptor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Turns names into definitions. A name that the local catalog lacks is unknown only once shard 1 says so. */
public final class Lookup {
    private final Cluster cluster;

    Lookup(Cluster cluster) {
        this.cluster = cluster;
    }

    public Stamped<Topic> topic(String name) {
        Checks.topicName(name);
        return find(catalog -> topicIn(catalog, name));
    }

    public Stamped<Group> group(String name) {
        Checks.name("group", name);
        return find(catalog -> groupIn(catalog, name));
    }

    /** What {@link #topic} would find without asking. */
    public Optional<Stamped<Topic>> knownTopic(String name) {
        Directory directory = cluster.directory();
        if (directory.isCatalogDoubted()) {
            return Optional.empty();
        }
        Stamped<Optional<Topic>> read = directory.read(catalog -> Optional.ofNullable(catalog.topic(name)));
        return read.value().map(topic -> new Stamped<>(topic, read.stamp()));
    }

    /** As {@link #topic}, without blocking. Unless the name is known, it completes on a network thread. */
    public CompletableFuture<Stamped<Topic>> topicAsync(String name) {
        Checks.topicName(name);
        return findAsync(catalog -> topicIn(catalog, name));
    }

    public CompletableFuture<Stamped<Group>> groupAsync(String name) {
        Checks.name("group", name);
        return findAsync(catalog -> groupIn(catalog, name));
    }

    /** As {@link #topic}, with every change that was confirmed before this call. */
    public Stamped<Topic> currentTopic(String name) {
        Checks.topicName(name);
        refresh();
        return topic(name);
    }

    public Stamped<Group> currentGroup(String name) {
        Checks.name("group", name);
        refresh();
        return group(name);
    }

    public static Topic topicIn(Catalog catalog, String name) {
        Topic topic = catalog.topic(name);
        if (topic == null) {
            throw unknown(ErrorCode.UNKNOWN_TOPIC, "topic", name, Lists.transform(catalog.topics(), Topic::getName));
        }
        return topic;
    }

    public static Group groupIn(Catalog catalog, String name) {
        Group group = catalog.group(name);
        if (group == null) {
            throw unknown(ErrorCode.UNKNOWN_GROUP, "group", name, Lists.transform(catalog.groups(), Group::getName));
        }
        return group;
    }

    /** Brings the local catalog up to every change that was confirmed before this call. */
    public void refresh() {
        Futures.await(refreshAsync());
    }

    private CompletableFuture<Void> refreshAsync() {
        Directory directory = cluster.directory();
        return cluster.call(Placement.CATALOG_SHARD, AdminGrpc.getGetCatalogMethod(), directory.stamp())
                .thenCompose(changes -> {
                    directory.learn(changes);
                    if (changes.getMore()) {
                        return refreshAsync();
                    }
                    directory.trustCatalog();
                    return directory.isMixed()
                            ? readAgain(CatalogChanges.getDefaultInstance(), new ArrayList<>())
                            : CompletableFuture.<Void>completedFuture(null);
                });
    }

    private CompletableFuture<Void> readAgain(CatalogChanges after, List<CatalogChanges> pages) {
        return cluster.call(Placement.CATALOG_SHARD, AdminGrpc.getGetCatalogMethod(), Catalog.stampAfter(after))
                .thenCompose(page -> {
                    pages.add(page);
                    if (page.getMore()) {
                        return readAgain(page, pages);
                    }
                    cluster.directory().revise(pages);
                    return CompletableFuture.completedFuture(null);
                });
    }

    /** Answers {@code query} from a catalog that has heard of all of {@code ids}, and does not block. */
    public <T> CompletableFuture<T> withIds(Set<Integer> ids, Function<Catalog, T> query) {
        return (knowsAll(ids) ? CompletableFuture.completedFuture(null) : refreshAsync()).thenApply(current -> {
            Checks.require(knowsAll(ids), "a receipt or a handle is not from this cluster");
            return cluster.directory().read(query).value();
        });
    }

    private boolean knowsAll(Set<Integer> ids) {
        return cluster.directory()
                .read(catalog -> ids.stream()
                        .allMatch(
                                id -> catalog.topic(id) != null || catalog.group(id) != null || catalog.isDeleted(id)))
                .value();
    }

    public <Q, R> R callCatalogShard(MethodDescriptor<Q, R> method, Q request) {
        return Futures.await(cluster.call(Placement.CATALOG_SHARD, method, request));
    }

    private <T> Stamped<T> find(Function<Catalog, T> query) {
        return Futures.await(findAsync(query));
    }

    private <T> CompletableFuture<Stamped<T>> findAsync(Function<Catalog, T> query) {
        Directory directory = cluster.directory();
        try {
            if (!directory.isCatalogDoubted()) {
                return CompletableFuture.completedFuture(directory.read(query));
            }
        } catch (FurrowException notKnownHere) {
            // Shard 1 has the last word.
        }
        return refreshAsync().thenApply(refreshed -> {
            try {
                return directory.read(query);
            } catch (FurrowException unknown) {
                throw directory.isPartial()
                        ? new FurrowException(
                                unknown.code(), unknown.getMessage() + " (or this user has no right to it)")
                        : unknown;
            }
        });
    }

    private static FurrowException unknown(ErrorCode code, String kind, String name, List<String> known) {
        String advice = Spelling.nearest(name, known)
                .map(near -> "Did you mean " + Names.quote(near) + "?")
                .orElse(
                        code == ErrorCode.UNKNOWN_TOPIC && name.endsWith(Names.DEAD_LETTER_SUFFIX)
                                ? "A dead-letter topic comes with its group: see `furrow group list`"
                                : "Create it with `furrow " + kind + " create " + name + "`");
        return new FurrowException(code, "no " + kind + " " + Names.quote(name) + ". " + advice);
    }
}
