package dev.furrow.nameserver;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.rpc.Address;
import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.Definition;
import dev.furrow.v1.Report;
import dev.furrow.v1.Topic;

/** Checks what a broker reports, since every client is sent it in turn. */
final class Reports {
    static final int BROKERS_MAX = 1000;

    private static final int ADDRESSES_MAX = 8;
    /** Also bounds fields that a newer broker knows and this name server does not. */
    private static final int ROUTE_BYTES = 2048;

    private Reports() {}

    static void check(Report report) {
        checkRoute(report.getBroker());
        checkRange("the number of peers", report.getPeersCount(), 0, Limits.BROKERS_PER_SHARD);
        for (BrokerRoute peer : report.getPeersList()) {
            checkRoute(peer);
            if (peer.getShard() != report.getBroker().getShard()) {
                throw ApiException.invalid("peer " + Names.quote(peer.getName()) + " is of another shard");
            }
        }
        report.getCatalog().getDefinitionsList().forEach(Reports::checkDefinition);
    }

    private static void checkRoute(BrokerRoute route) {
        Names.check("broker", route.getName());
        Limits.checkBytes("a broker's route", route.getSerializedSize(), ROUTE_BYTES);
        checkShard(route.getShard());
        checkRange("the number of a broker's addresses", route.getAddressesCount(), 1, ADDRESSES_MAX);
        route.getAddressesList().forEach(Address::parse);
    }

    private static void checkDefinition(Definition definition) {
        switch (definition.getChangeCase()) {
            case TOPIC -> checkTopic(definition.getTopic());
            case GROUP -> Names.check("group", definition.getGroup().getName());
            case DELETED_ID -> {}
            case CHANGE_NOT_SET -> throw ApiException.invalid("a definition holds no change");
        }
    }

    private static void checkTopic(Topic topic) {
        Names.checkTopic(topic.getName());
        checkRange("the number of a topic's queues", topic.getQueues(), 1, Limits.QUEUES_PER_TOPIC);
        checkRange("the number of a topic's shards", topic.getShardsCount(), 1, BROKERS_MAX);
        topic.getShardsList().forEach(Reports::checkShard);
    }

    private static void checkShard(int shard) {
        checkRange("a shard's number", shard, 1, BROKERS_MAX);
    }

    private static void checkRange(String what, int value, int min, int max) {
        if (value < min || value > max) {
            throw ApiException.invalid(
                    "%s is %s, and must be from %d to %d".formatted(what, Integer.toUnsignedString(value), min, max));
        }
    }
}
