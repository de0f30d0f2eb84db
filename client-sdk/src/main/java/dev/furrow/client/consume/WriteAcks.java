package dev.furrow.client.consume;

import dev.furrow.api.Names;
import dev.furrow.client.Delivery;
import dev.furrow.client.FurrowException;
import dev.furrow.client.cluster.Checks;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Settlement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The acks of one atomic write. It tells the consumers of their deliveries how the write ends. */
public final class WriteAcks {
    private final List<LeasedMessage> deliveries = new ArrayList<>();
    private final List<Receipt> receipts = new ArrayList<>();
    private final List<String> unparsed = new ArrayList<>();

    public void add(Delivery delivery) {
        if (delivery instanceof LeasedMessage leased) {
            leased.promise();
            deliveries.add(leased);
            receipts.add(leased.asReceipt());
        } else {
            add(delivery.receipt());
        }
    }

    public void add(String receipt) {
        unparsed.add(receipt);
    }

    /** Checks the receipts, and says where they all go. Null when there is none. */
    public Receipt.@Nullable Target target() {
        unparsed.forEach(text -> receipts.add(Receipt.parse(text)));
        unparsed.clear();
        return receipts.stream().map(Receipt::target).reduce(WriteAcks::common).orElse(null);
    }

    private static Receipt.Target common(Receipt.Target one, Receipt.Target other) {
        Checks.require(one.groupId() == other.groupId(), "an atomic write can ack for only one group");
        if (one.shard() != other.shard()) {
            throw new FurrowException(
                    ErrorCode.INVALID_REQUEST,
                    "an atomic write cannot span shards: its acks are on %s and %s"
                            .formatted(Names.shard(one.shard()), Names.shard(other.shard())));
        }
        return new Receipt.Target(newer(one.catalog(), other.catalog()), one.groupId(), one.shard());
    }

    /** Refuses stamps of two clusters. */
    public static CatalogStamp newer(CatalogStamp one, CatalogStamp other) {
        if (one.getClusterId() != other.getClusterId()) {
            throw new FurrowException(ErrorCode.WRONG_CLUSTER, "the atomic write has a receipt from another cluster");
        }
        return one.getVersion() >= other.getVersion() ? one : other;
    }

    /** Call {@link #target} first. */
    public List<Settlement> settlements() {
        return Receipt.ranges(receipts, Ruling.ACK);
    }

    /** Leaves the deliveries to {@code write}. The result follows it once their consumers know its outcome. */
    public <T> CompletableFuture<T> follow(CompletableFuture<T> write) {
        deliveries.forEach(LeasedMessage::writeBegan);
        return write.whenComplete((written, thrown) -> {
            FurrowException failure = thrown == null ? null : FurrowException.of(thrown);
            deliveries.forEach(delivery -> delivery.writeEnded(failure));
        });
    }
}
