package dev.furrow.client.admin;

import dev.furrow.api.Names;
import dev.furrow.client.FurrowException;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Futures;
import dev.furrow.rpc.Address;
import dev.furrow.v1.AddBrokerRequest;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.BrokerName;
import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.MembersResponse;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Changes a shard's members or leader, by asking whoever leads for the next step until it is done. */
final class Members {
    private static final Duration PAUSE = Duration.ofMillis(50);
    /** A broker may be starting, or opening a log that it has just copied. */
    private static final Duration DOWN_MAX = Duration.ofSeconds(10);

    private Members() {}

    static List<String> add(Cluster cluster, int shard, String name, String address) {
        Checks.require(shard >= 1, "shards count from 1, so there is no shard " + shard);
        AddBrokerRequest request = AddBrokerRequest.newBuilder()
                .setName(Checks.name("broker", name))
                .setAddress(Checks.get(() -> Address.parse(address)).toString())
                .build();
        return repeat(cluster, shard, AdminGrpc.getAddBrokerMethod(), request, false);
    }

    static List<String> remove(Cluster cluster, String name) {
        return repeat(cluster, shardOf(cluster, name), AdminGrpc.getRemoveBrokerMethod(), named(name), true);
    }

    static void transfer(Cluster cluster, String name) {
        repeat(cluster, shardOf(cluster, name), AdminGrpc.getTransferLeaderMethod(), named(name), true);
    }

    /** @param timed whether the connection's timeout bounds all the steps together, and not only each one */
    private static <Q> List<String> repeat(
            Cluster cluster, int shard, MethodDescriptor<Q, MembersResponse> step, Q request, boolean timed) {
        Duration downMax = Collections.min(List.of(DOWN_MAX, cluster.timeout().dividedBy(2)));
        long start = System.nanoTime();
        for (long lastUp = start;
                !timed || System.nanoTime() - start < cluster.timeout().toNanos();
                pause()) {
            try {
                MembersResponse response = Futures.await(cluster.call(shard, step, request));
                if (response.getDone()) {
                    return List.copyOf(response.getMembersList());
                }
                lastUp = System.nanoTime();
            } catch (FurrowException e) {
                if (e.code() != ErrorCode.BROKER_DOWN || System.nanoTime() - lastUp > downMax.toNanos()) {
                    throw e;
                }
            }
        }
        throw new FurrowException(
                ErrorCode.UNAVAILABLE,
                Names.shard(shard) + " did not make the change in time, and may be adding a broker: try again");
    }

    private static int shardOf(Cluster cluster, String name) {
        return cluster.directory().brokers().stream()
                .filter(broker -> broker.getName().equals(name))
                .map(BrokerRoute::getShard)
                .findAny()
                .orElseThrow(() -> new FurrowException(
                        ErrorCode.INVALID_REQUEST,
                        "no shard has a broker " + Names.quote(name) + ": see `furrow cluster status`"));
    }

    private static BrokerName named(String name) {
        return BrokerName.newBuilder().setName(name).build();
    }

    private static void pause() {
        try {
            Thread.sleep(PAUSE.toMillis());
        } catch (InterruptedException e) {
            throw Futures.interrupted();
        }
    }
}
