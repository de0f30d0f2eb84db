package dev.furrow.client.consume;

import com.google.common.collect.Lists;
import dev.furrow.api.Names;
import dev.furrow.client.FurrowException;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.SettleRequest;
import dev.furrow.v1.SettleResponse;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Verdict;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;

/**
 * All that an ack needs. As text it is URL-safe Base64 of these big-endian numbers:
 *
 * <pre>
 * | version:1 | cluster:8 | catalog version:8 | group:4 | shard:2 | topic:4 | queue:4 | offset:8 | lease:8 | crc32c:4 |
 * </pre>
 *
 * The checksum keeps a mangled receipt from acking another message.
 */
public record Receipt(Target target, int topicId, int queue, long offset, long lease) {
    private static final byte VERSION = 1;
    private static final int CHECKED_BYTES = 47;
    private static final int BYTES = CHECKED_BYTES + Integer.BYTES;

    /** What the settlements of one request have in common. */
    public record Target(CatalogStamp catalog, int groupId, int shard) {}

    /** Acks with as few requests and ranges as the receipts allow. */
    public static CompletableFuture<Void> ack(Cluster cluster, List<String> texts) {
        Map<Target, List<Receipt>> byTarget;
        try {
            byTarget = texts.stream()
                    .map(Receipt::parse)
                    .distinct()
                    .sorted(Comparator.comparingInt(Receipt::topicId)
                            .thenComparingInt(Receipt::queue)
                            .thenComparingLong(Receipt::offset))
                    .collect(Collectors.groupingBy(Receipt::target));
        } catch (FurrowException e) {
            return CompletableFuture.failedFuture(e);
        }
        List<CompletableFuture<SettleResponse>> calls = new ArrayList<>();
        byTarget.forEach((target, receipts) -> {
            for (List<Settlement.Builder> part : Lists.partition(ranges(receipts), Round.SETTLEMENTS_MAX)) {
                SettleRequest.Builder request =
                        SettleRequest.newBuilder().setCatalog(target.catalog()).setGroupId(target.groupId());
                part.forEach(request::addSettlements);
                calls.add(cluster.call(target.shard(), BrokerGrpc.getSettleMethod(), request.build()));
            }
        });
        return Futures.all(calls);
    }

    private static List<Settlement.Builder> ranges(List<Receipt> sorted) {
        List<Settlement.Builder> ranges = new ArrayList<>();
        Settlement.Builder last = null;
        for (Receipt receipt : sorted) {
            if (last == null || !receipt.follows(last)) {
                last = Settlement.newBuilder()
                        .setTopicId(receipt.topicId)
                        .setQueue(receipt.queue)
                        .setOffset(receipt.offset)
                        .setLease(receipt.lease)
                        .setVerdict(Verdict.VERDICT_ACK);
                ranges.add(last);
            }
            last.setCount(last.getCount() + 1);
        }
        return ranges;
    }

    private boolean follows(Settlement.Builder range) {
        return range.getTopicId() == topicId
                && range.getQueue() == queue
                && range.getLease() == lease
                && range.getOffset() + range.getCount() == offset;
    }

    String encode() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES).put(VERSION);
        bytes.putLong(target.catalog().getClusterId()).putLong(target.catalog().getVersion());
        bytes.putInt(target.groupId()).putChar((char) target.shard());
        bytes.putInt(topicId).putInt(queue).putLong(offset).putLong(lease);
        return Base64.getUrlEncoder()
                .encodeToString(bytes.putInt(checksum(bytes)).array());
    }

    static Receipt parse(String text) {
        ByteBuffer bytes;
        try {
            bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
        } catch (IllegalArgumentException e) {
            throw malformed(text);
        }
        if (bytes.remaining() != BYTES || bytes.get() != VERSION || bytes.getInt(CHECKED_BYTES) != checksum(bytes)) {
            throw malformed(text);
        }
        CatalogStamp catalog = CatalogStamp.newBuilder()
                .setClusterId(bytes.getLong())
                .setVersion(bytes.getLong())
                .build();
        Target target = new Target(catalog, bytes.getInt(), bytes.getChar());
        return new Receipt(target, bytes.getInt(), bytes.getInt(), bytes.getLong(), bytes.getLong());
    }

    private static int checksum(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.slice(0, CHECKED_BYTES));
        return (int) crc.getValue();
    }

    private static FurrowException malformed(String text) {
        return new FurrowException(
                ErrorCode.INVALID_REQUEST, "bad receipt " + Names.quote(text) + ": pass it exactly as it was received");
    }
}
