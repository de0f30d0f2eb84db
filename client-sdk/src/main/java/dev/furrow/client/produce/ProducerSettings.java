package dev.furrow.client.produce;

import static java.util.Objects.requireNonNull;

import dev.furrow.batch.Compression;
import dev.furrow.client.Producer;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Handles;

/** Builds producers. */
public final class ProducerSettings implements Producer.Builder {
    private final Cluster cluster;
    private final Handles handles;
    private Compression compression = Compression.NONE;
    private long bufferBytes = 32 << 20;
    private boolean stopOnFailure;

    public ProducerSettings(Cluster cluster, Handles handles) {
        this.cluster = cluster;
        this.handles = handles;
    }

    @Override
    public Producer.Builder compression(Compression compression) {
        this.compression = requireNonNull(compression, "compression");
        return this;
    }

    @Override
    public Producer.Builder bufferBytes(long bytes) {
        Checks.require(bytes > 0, "a producer's buffer needs at least one byte");
        bufferBytes = bytes;
        return this;
    }

    @Override
    public Producer.Builder stopOnFailure() {
        stopOnFailure = true;
        return this;
    }

    @Override
    public Producer build() {
        BatchingProducer producer = new BatchingProducer(
                cluster, handles, compression, new SendBuffer(bufferBytes, stopOnFailure, cluster.threads()));
        handles.add(producer);
        return producer;
    }
}
