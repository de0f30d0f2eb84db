package dev.furrow.broker.state;

import dev.furrow.api.ApiException;
import dev.furrow.api.Catalog;
import dev.furrow.api.Names;
import dev.furrow.api.Placement;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Group;
import dev.furrow.v1.Topic;

/** Resolves the ids of one request, which its client read from the catalog at {@code stamp}, or says why it cannot. */
public record Lookup(Catalog catalog, CatalogStamp stamp) {
    public Lookup {
        long own = catalog.stamp().getClusterId();
        if (own == 0) {
            throw behind();
        }
        if (stamp.getClusterId() != own) {
            throw new ApiException(
                    ErrorCode.WRONG_CLUSTER,
                    "the request was made for another cluster, or for this one before its data was replaced");
        }
    }

    public Topic topic(int id) {
        Topic topic = catalog.topic(id);
        if (topic == null) {
            throw missing(ErrorCode.UNKNOWN_TOPIC, "topic", id);
        }
        return topic;
    }

    public Group group(int id) {
        Group group = catalog.group(id);
        if (group == null) {
            throw missing(ErrorCode.UNKNOWN_GROUP, "group", id);
        }
        return group;
    }

    public static void checkQueue(Topic topic, int queue, int shard) {
        if (!Placement.isOn(topic, queue, shard)) {
            throw ApiException.invalid("topic %s has no queue %s on %s"
                    .formatted(Names.quote(topic.getName()), Integer.toUnsignedString(queue), Names.shard(shard)));
        }
    }

    private ApiException missing(ErrorCode code, String kind, int id) {
        if (catalog.isDeleted(id)) {
            return new ApiException(code, "the " + kind + " has been deleted");
        }
        return stamp.getVersion() > catalog.stamp().getVersion()
                ? behind()
                : new ApiException(code, "no " + kind + " has the id " + Integer.toUnsignedString(id));
    }

    private static ApiException behind() {
        return new ApiException(ErrorCode.CATALOG_BEHIND, "the shard has yet to learn of the latest topics and groups");
    }
}
