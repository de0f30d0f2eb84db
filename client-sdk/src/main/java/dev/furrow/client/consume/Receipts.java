package dev.furrow.client.consume;

import com.google.common.collect.Lists;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.SettleRequest;
import dev.furrow.v1.Settlement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Settles messages by their receipts, with as few requests as those allow. */
public final class Receipts implements Settleable {
    private final Cluster cluster;
    private final List<String> texts;

    public Receipts(Cluster cluster, List<String> texts) {
        this.cluster = cluster;
        this.texts = List.copyOf(texts);
    }

    @Override
    public CompletableFuture<Void> settle(Ruling ruling) {
        return cluster.threads().startForUser(() -> {
            Map<Receipt.Target, List<Receipt>> byTarget =
                    texts.stream().map(Receipt::parse).collect(Collectors.groupingBy(Receipt::target));
            List<CompletableFuture<Void>> calls = new ArrayList<>();
            byTarget.forEach((target, receipts) -> Lists.partition(
                            Receipt.ranges(receipts, ruling), Round.SETTLEMENTS_MAX / ruling.weight())
                    .forEach(part -> calls.add(call(target, part, ruling))));
            return Futures.all(calls);
        });
    }

    private CompletableFuture<Void> call(Receipt.Target target, List<Settlement> settlements, Ruling ruling) {
        SettleRequest request = SettleRequest.newBuilder()
                .setCatalog(target.catalog())
                .setGroupId(target.groupId())
                .addAllSettlements(settlements)
                .build();
        return cluster.call(target.shard(), BrokerGrpc.getSettleMethod(), request)
                .thenAccept(response -> {
                    if (response.getLostCount() > 0 && !ruling.isAck()) {
                        throw Ruling.leaseLost();
                    }
                });
    }
}
