package dev.furrow.api;

import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.Definition;
import dev.furrow.v1.Group;
import dev.furrow.v1.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One copy of a cluster's topic and group definitions. Safe for any thread.
 *
 * <p>Invariant: a copy at version V holds, for each id, either its newest definition up to V or one that a change after
 * V replaces. So the changes after V bring it up to date, whichever copy they come from.
 */
public final class Catalog {
    private static final int DEFINITIONS_PER_MESSAGE = 4096;

    private final NavigableMap<Long, Definition> byVersion = new TreeMap<>();
    private final Map<Integer, Definition> byId = new HashMap<>();
    private final Map<String, Topic> topics = new TreeMap<>();
    private final Map<String, Group> groups = new TreeMap<>();
    private volatile CatalogStamp stamp = CatalogStamp.getDefaultInstance();

    /** Another object after every change, also after a {@link #revise} that leaves it equal. */
    public CatalogStamp stamp() {
        return stamp;
    }

    /** Whether {@code changes} belong to another cluster than this copy does. */
    public boolean isForeign(CatalogChanges changes) {
        long own = stamp.getClusterId();
        return own != 0 && changes.getClusterId() != 0 && changes.getClusterId() != own;
    }

    /**
     * Takes what is new in {@code changes}, and says whether anything was. Foreign changes, and those that start after
     * this copy's version, are passed over.
     */
    public synchronized boolean apply(CatalogChanges changes) {
        CatalogStamp before = stamp;
        if (changes.getClusterId() == 0 || isForeign(changes) || changes.getSince() > before.getVersion()) {
            return false;
        }
        long version = before.getVersion();
        for (Definition definition : changes.getDefinitionsList()) {
            if (definition.getVersion() > version) {
                put(definition);
                version = definition.getVersion();
            }
        }
        stamp = CatalogStamp.newBuilder()
                .setClusterId(changes.getClusterId())
                .setVersion(version)
                .build();
        return !stamp.equals(before);
    }

    /** Takes the definitions that this copy has passed, in place of how they looked with other rights. */
    public synchronized void revise(CatalogChanges changes) {
        for (Definition definition : changes.getDefinitionsList()) {
            Definition own = byVersion.get(definition.getVersion());
            if (own != null && !isForeign(changes) && !own.equals(definition)) {
                put(definition);
                stamp = stamp.toBuilder().build();
            }
        }
    }

    /** Keeps the definitions, as those of another cluster. */
    public synchronized void moveTo(long clusterId) {
        stamp = stamp.toBuilder().setClusterId(clusterId).build();
    }

    /** Forgets everything, so that this copy can follow another cluster. */
    public synchronized void clear() {
        byVersion.clear();
        byId.clear();
        topics.clear();
        groups.clear();
        stamp = CatalogStamp.getDefaultInstance();
    }

    /** As much as fits in one message of what a copy at {@code known} lacks. A foreign copy lacks everything. */
    public CatalogChanges changesSince(CatalogStamp known) {
        return changesSince(known, DEFINITIONS_PER_MESSAGE);
    }

    /** Every definition, however many there are. */
    public CatalogChanges whole() {
        return changesSince(CatalogStamp.getDefaultInstance(), Integer.MAX_VALUE);
    }

    private synchronized CatalogChanges changesSince(CatalogStamp known, int limit) {
        long since = known.getClusterId() == stamp.getClusterId() ? known.getVersion() : 0;
        CatalogChanges.Builder changes =
                CatalogChanges.newBuilder().setClusterId(stamp.getClusterId()).setSince(since);
        for (Definition definition : byVersion.tailMap(since, false).values()) {
            if (changes.getDefinitionsCount() == limit) {
                changes.setMore(true);
                break;
            }
            changes.addDefinitions(definition);
        }
        return changes.build();
    }

    /** The stamp of a copy that was at {@code changes.since} and has applied them. */
    public static CatalogStamp stampAfter(CatalogChanges changes) {
        int count = changes.getDefinitionsCount();
        return CatalogStamp.newBuilder()
                .setClusterId(changes.getClusterId())
                .setVersion(
                        count == 0
                                ? changes.getSince()
                                : changes.getDefinitions(count - 1).getVersion())
                .build();
    }

    public synchronized @Nullable Topic topic(String name) {
        return topics.get(name);
    }

    public synchronized @Nullable Topic topic(int id) {
        Definition definition = byId.get(id);
        return definition != null && definition.hasTopic() ? definition.getTopic() : null;
    }

    public synchronized @Nullable Group group(String name) {
        return groups.get(name);
    }

    public synchronized @Nullable Group group(int id) {
        Definition definition = byId.get(id);
        return definition != null && definition.hasGroup() ? definition.getGroup() : null;
    }

    public synchronized int groupCount() {
        return groups.size();
    }

    public synchronized boolean isDeleted(int id) {
        Definition definition = byId.get(id);
        return definition != null && definition.hasDeletedId();
    }

    /** In order of name. */
    public synchronized List<Topic> topics() {
        return new ArrayList<>(topics.values());
    }

    /** In order of name. */
    public synchronized List<Group> groups() {
        return new ArrayList<>(groups.values());
    }

    private void put(Definition definition) {
        int id = switch (definition.getChangeCase()) {
            case TOPIC -> definition.getTopic().getId();
            case GROUP -> definition.getGroup().getId();
            case DELETED_ID, CHANGE_NOT_SET -> definition.getDeletedId();
        };
        Definition replaced = byId.put(id, definition);
        if (replaced != null) {
            byVersion.remove(replaced.getVersion());
            topics.remove(replaced.getTopic().getName(), replaced.getTopic());
            groups.remove(replaced.getGroup().getName(), replaced.getGroup());
        }
        byVersion.put(definition.getVersion(), definition);
        if (definition.hasTopic()) {
            topics.put(definition.getTopic().getName(), definition.getTopic());
        } else if (definition.hasGroup()) {
            groups.put(definition.getGroup().getName(), definition.getGroup());
        }
    }
}
