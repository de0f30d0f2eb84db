package dev.furrow.broker.sequence;

import com.google.protobuf.Duration;
import com.google.protobuf.Empty;
import dev.furrow.api.ApiException;
import dev.furrow.api.Catalog;
import dev.furrow.api.Names;
import dev.furrow.broker.sequence.Sequencer.Decision;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.Definition;
import dev.furrow.v1.DeleteRequest;
import dev.furrow.v1.ErrorCode;
import java.util.Collection;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The decisions on the catalog as a whole. The first shard makes the changes, and every other shard adopts them. */
public final class CatalogEdits {
    private CatalogEdits() {}

    /** Gives the cluster its id, unless it has one. */
    public static Decision<Empty> found(long clusterId) {
        return (view, entry) -> {
            view.record(CatalogChanges.newBuilder().setClusterId(clusterId).build(), entry);
            return Empty.getDefaultInstance();
        };
    }

    /** Takes from another copy of the catalog as much as fits in one record. */
    public static Decision<Empty> adopt(Catalog source) {
        return (view, entry) -> {
            view.record(source.changesSince(view.catalog.stamp()), entry);
            return Empty.getDefaultInstance();
        };
    }

    /** The shards that the routes name, those of earlier topics, and this one. */
    static NavigableSet<Integer> shards(View view, Collection<Integer> routed) {
        NavigableSet<Integer> shards = new TreeSet<>(routed);
        shards.addAll(view.queuesByShard().keySet());
        shards.add(view.shard);
        return shards;
    }

    /** Whether a deletion is of what now has the name, as opposed to a repeat that comes after the name was reused. */
    static boolean targets(DeleteRequest request, int id) {
        return request.getId() == 0 || request.getId() == id;
    }

    /** An id is the version that creates it, so none is ever used twice. */
    static int nextId(View view) {
        return Math.toIntExact(view.catalog.stamp().getVersion() + 1);
    }

    static void define(View view, EntryDraft entry, Definition.Builder definition) {
        CatalogStamp stamp = view.catalog.stamp();
        view.record(
                CatalogChanges.newBuilder()
                        .setClusterId(stamp.getClusterId())
                        .setSince(stamp.getVersion())
                        .addDefinitions(definition.setVersion(stamp.getVersion() + 1))
                        .build(),
                entry);
    }

    static void checkRepeat(String kind, String name, long storedToken, long token) {
        if (token == 0 || token != storedToken) {
            throw new ApiException(ErrorCode.ALREADY_EXISTS, kind + " " + Names.quote(name) + " already exists");
        }
    }

    static Duration seconds(long seconds) {
        return Duration.newBuilder().setSeconds(seconds).build();
    }
}
