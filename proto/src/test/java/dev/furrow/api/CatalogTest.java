package dev.furrow.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.Definition;
import dev.furrow.v1.Topic;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class CatalogTest {
    private static final long CLUSTER = 7;

    private final Catalog source = new Catalog();
    private final Catalog copy = new Catalog();

    @Test
    void aCopyCatchesUpAcrossADeletionAndAReusedName() {
        int first = create("orders");
        copy.apply(source.changesSince(copy.stamp()));
        define(Definition.newBuilder().setDeletedId(first));
        int second = create("orders");

        assertThat(copy.apply(source.changesSince(copy.stamp()))).isTrue();

        assertThat(copy.topic("orders").getId()).isEqualTo(second);
        assertThat(copy.topic(first)).isNull();
        assertThat(copy.isDeleted(first)).isTrue();
        assertThat(copy.apply(source.whole())).isFalse();
    }

    @Test
    void aLargeCatalogTravelsInParts() {
        for (int i = 0; i < 5000; i++) {
            create("topic-" + i);
        }
        CatalogChanges part = source.changesSince(copy.stamp());
        CatalogChanges rest = source.changesSince(Catalog.stampAfter(part));

        assertThat(part.getMore()).isTrue();
        assertThat(copy.apply(rest)).as("changes after a gap").isFalse();
        copy.apply(part);
        copy.apply(rest);
        assertThat(copy.topics()).isEqualTo(source.topics()).hasSize(5000);
    }

    @Test
    void anotherClustersChangesArePassedOver() {
        create("orders");
        copy.apply(CatalogChanges.newBuilder().setClusterId(CLUSTER + 1).build());

        assertThat(copy.isForeign(source.whole())).isTrue();
        assertThat(copy.apply(source.whole())).isFalse();
        assertThat(copy.topics()).isEmpty();
    }

    /** 0xE3069283 is the published CRC-32C of this key. */
    @Test
    void aKeyGoesToTheQueueThatTheApiStates() {
        Topic topic = Topic.newBuilder().setQueues(1000).build();

        assertThat(Placement.queueOf(topic, "123456789".getBytes(StandardCharsets.UTF_8)))
                .isEqualTo((int) (0xE3069283L % 1000));
    }

    private int create(String name) {
        int id = (int) source.stamp().getVersion() + 1;
        define(Definition.newBuilder().setTopic(Topic.newBuilder().setId(id).setName(name)));
        return id;
    }

    private void define(Definition.Builder definition) {
        long version = source.stamp().getVersion();
        source.apply(CatalogChanges.newBuilder()
                .setClusterId(CLUSTER)
                .setSince(version)
                .addDefinitions(definition.setVersion(version + 1))
                .build());
    }
}
