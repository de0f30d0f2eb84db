package dev.furrow.client.admin;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.Streams;
import dev.furrow.api.Catalog;
import dev.furrow.client.Found;
import dev.furrow.client.OpenTransaction;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.hold.Undecided;
import dev.furrow.client.read.Offsets;
import dev.furrow.client.read.SliceMessage;
import dev.furrow.client.read.StoredSlice;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.FindRequest;
import dev.furrow.v1.FindResponse;
import dev.furrow.v1.GroupStanding;
import dev.furrow.v1.ListTransactionsRequest;
import dev.furrow.v1.ListTransactionsResponse;
import dev.furrow.v1.Topic;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds messages and open transactions on all of a topic's shards. */
final class Search {
    static final int LIMIT_MAX = 10_000;

    private Search() {}

    /** Even a key is looked for on every shard, since a sender may have chosen the queue. */
    static Found find(Cluster cluster, String name, FindRequest.Builder request, int limit) {
        Checks.require(limit >= 1 && limit <= LIMIT_MAX, "a search's limit must be from 1 to " + LIMIT_MAX);
        Directory.Stamped<Topic> topic = cluster.lookup().currentTopic(name);
        request.setCatalog(topic.stamp()).setTopicId(topic.value().getId()).setLimit(limit);
        List<FindResponse> answers =
                cluster.callAll(Offsets.shardsOf(topic.value()), AdminGrpc.getFindMethod(), request.build());
        List<Found.Match> matches = answers.stream()
                .flatMap(answer -> answer.getFoundList().stream())
                .sorted(Comparator.comparingInt(found -> found.getSlice().getQueue()))
                .map(found -> new Found.Match(
                        new SliceMessage(new StoredSlice(name, found.getSlice()), 0),
                        cluster.directory()
                                .read(catalog -> standings(catalog, found.getGroupsList()))
                                .value()))
                .toList();
        return new Found(
                matches.stream().limit(limit).toList(),
                matches.size() > limit || answers.stream().anyMatch(FindResponse::getMore));
    }

    private static List<Found.Standing> standings(Catalog catalog, List<GroupStanding> groups) {
        return groups.stream()
                .flatMap(standing -> Optional.ofNullable(catalog.group(standing.getGroupId()))
                        .map(group -> new Found.Standing(group.getName(), state(standing), standing.getAttempts()))
                        .stream())
                .sorted(Comparator.comparing(Found.Standing::group))
                .toList();
    }

    private static Found.State state(GroupStanding standing) {
        return switch (standing.getState()) {
            case MESSAGE_STATE_LEASED -> Found.State.LEASED;
            case MESSAGE_STATE_RETRYING -> Found.State.RETRYING;
            case MESSAGE_STATE_DONE -> Found.State.DONE;
            case MESSAGE_STATE_DEAD -> Found.State.DEAD;
            case MESSAGE_STATE_READY, MESSAGE_STATE_UNSPECIFIED, UNRECOGNIZED -> Found.State.READY;
        };
    }

    /** Of every topic when {@code topicId} is 0. */
    static Stream<OpenTransaction> transactions(
            Cluster cluster, List<Integer> shards, CatalogStamp stamp, int topicId) {
        ListTransactionsRequest first = ListTransactionsRequest.newBuilder()
                .setCatalog(stamp)
                .setTopicId(topicId)
                .build();
        List<Iterator<OpenTransaction>> byShard = shards.stream()
                .map(shard -> Iterators.concat(new Pages(cluster, shard, first)))
                .toList();
        return Streams.stream(Iterators.mergeSorted(byShard, Comparator.comparing(OpenTransaction::time)));
    }

    private static final class Pages extends AbstractIterator<Iterator<OpenTransaction>> {
        private final Cluster cluster;
        private final int shard;
        private @Nullable ListTransactionsRequest request;

        Pages(Cluster cluster, int shard, ListTransactionsRequest first) {
            this.cluster = cluster;
            this.shard = shard;
            request = first;
        }

        @Override
        protected @Nullable Iterator<OpenTransaction> computeNext() {
            if (request == null) {
                return endOfData();
            }
            ListTransactionsResponse page =
                    Futures.await(cluster.call(shard, AdminGrpc.getListTransactionsMethod(), request));
            request = page.getMore()
                    ? request.toBuilder()
                            .setAfter(page.getTransactions(page.getTransactionsCount() - 1)
                                    .getHold()
                                    .getNumber())
                            .build()
                    : null;
            return Undecided.of(cluster.directory(), shard, page.getTransactionsList())
                    .iterator();
        }
    }
}
