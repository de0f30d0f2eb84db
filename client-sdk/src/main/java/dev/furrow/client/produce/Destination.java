package dev.furrow.client.produce;

import dev.furrow.api.Placement;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.Topic;

/** The queue that a batch goes to. */
class Destination {
    final Topic topic;
    /** Of a catalog that holds the topic. */
    final CatalogStamp stamp;

    final int number;

    Destination(Topic topic, CatalogStamp stamp, int number) {
        this.topic = topic;
        this.stamp = stamp;
        this.number = number;
    }

    final int shard() {
        return Placement.shardOf(topic, number);
    }

    /** {@code batch} takes no more messages. */
    void closed(OpenBatch batch) {}
}
