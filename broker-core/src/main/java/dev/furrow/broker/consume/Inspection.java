package dev.furrow.broker.consume;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.furrow.api.ApiException;
import dev.furrow.broker.lead.Context;
import dev.furrow.broker.read.Parcel;
import dev.furrow.broker.read.Query;
import dev.furrow.broker.read.Shelf;
import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.Standing;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.store.queue.TopicSearch;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.FindRequest;
import dev.furrow.v1.FindResponse;
import dev.furrow.v1.Found;
import dev.furrow.v1.Group;
import dev.furrow.v1.GroupStanding;
import dev.furrow.v1.MessageState;
import dev.furrow.v1.ProgressRequest;
import dev.furrow.v1.ProgressResponse;
import dev.furrow.v1.QueueProgress;
import dev.furrow.v1.Slice;
import dev.furrow.v1.SubscriptionProgress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Tells an operator where groups and messages stand. */
public final class Inspection {
    private static final int DEFAULT_FOUND = 100;
    private static final int MAX_FOUND = 10_000;
    /** Keeps a response within its size however many groups there are. */
    private static final int MAX_STANDINGS = 200_000;
    /** Each running search holds a copy of part of the index. */
    private static final int MAX_SEARCHES = 8;

    /** A message as one group sees it. */
    private record Seen(int groupId, Origin message) {}

    private final Context context;
    private final ShardState state;
    private final Subscriptions subscriptions;
    private int searches;

    Inspection(Context context, Subscriptions subscriptions) {
        this.context = context;
        this.subscriptions = subscriptions;
        state = context.state();
    }

    public ProgressResponse progress(ProgressRequest request) throws IOException {
        Group group = context.lookup(request.getCatalog()).group(request.getGroupId());
        ProgressResponse.Builder response = ProgressResponse.newBuilder();
        for (int topicId : state.topicsOf(group.getId())) {
            Subscription subscription = subscriptions.find(group.getId(), topicId);
            // A redrive subscribes a group to its own dead letters, which would only puzzle.
            if (subscription != null && (subscription.hasDeadLetters() || !subscription.receivers.isEmpty())) {
                response.addSubscriptions(progress(subscription));
            }
        }
        QueueLeases dead = deadLetters(group);
        LogicalQueue letters = state.queues().queue(group.getDeadLetterTopicId(), context.shard() - 1);
        return response.setDead(dead == null ? letters.end() - letters.start() : dead.unacked())
                .build();
    }

    private SubscriptionProgress progress(Subscription subscription) throws IOException {
        SubscriptionProgress.Builder progress = SubscriptionProgress.newBuilder()
                .setTopicId(subscription.topic.getId())
                .setConsumers(subscription.receivers.size())
                .setDropped(subscription.dropped)
                .setAtCap(subscription.room() == 0)
                .setFilter(subscription.filterText);
        for (QueueLeases queue : subscription.queues()) {
            progress.addQueues(progress(queue));
        }
        return progress.build();
    }

    private QueueProgress progress(QueueLeases queue) throws IOException {
        long[] retrying = {0};
        queue.claims.forEach(0, queue.next, (from, to, claim) -> {
            retrying[0] += claim.standing.getState() == Standing.State.RETRYING ? to - from : 0;
        });
        long floor = queue.firstUnacked(0);
        long end = queue.queue.end();
        QueueProgress.Builder progress = QueueProgress.newBuilder()
                .setQueue(queue.queue.number())
                .setFloor(floor)
                .setEnd(end)
                .setReady(queue.unacked() - queue.claims.count())
                .setLeased(queue.claims.count() - retrying[0])
                .setRetrying(retrying[0]);
        if (floor < end) {
            long stored = state.queues().item(queue.queue, floor).timeMillis();
            progress.setOldestAgeMillis(Math.max(0, context.clock().millis() - stored));
        }
        return progress.build();
    }

    public CompletableFuture<FindResponse> find(FindRequest request) {
        int topicId =
                context.lookup(request.getCatalog()).topic(request.getTopicId()).getId();
        Query query = Query.of(request);
        if (Integer.toUnsignedLong(request.getLimit()) > MAX_FOUND) {
            throw new ApiException(ErrorCode.TOO_LARGE, "a search returns at most " + MAX_FOUND + " messages");
        }
        if (searches >= MAX_SEARCHES) {
            throw new ApiException(ErrorCode.OVERLOADED, "the broker is busy with other searches");
        }
        List<Group> groups = state.groupsOf(topicId)
                .map(state.catalog()::group)
                .filter(Objects::nonNull)
                .toList();
        int limit = request.getLimit() == 0 ? DEFAULT_FOUND : request.getLimit();
        Parcel found = new Parcel(Math.min(limit, MAX_STANDINGS / Math.max(1, groups.size())), Parcel.ANSWER_BYTES);
        TopicSearch search = state.search(topicId);
        Map<Group, TopicSearch> deadSearches = new HashMap<>();
        groups.forEach(group -> deadSearches.put(group, state.search(group.getDeadLetterTopicId())));
        Map<Seen, Long> deadOffsets = new HashMap<>();
        FindResponse.Builder response = FindResponse.newBuilder();
        searches++;
        CompletableFuture<List<Slice>> slices = context.courier().scan(shelf -> {
            response.setMore(query.run(search, topicId, shelf, found));
            for (Group group : found.isEmpty() ? List.<Group>of() : groups) {
                findDead(query, group, Objects.requireNonNull(deadSearches.get(group)), shelf, deadOffsets);
            }
            return shelf.copies(found);
        });
        return context.then(slices, read -> {
            searches--;
            List<Slice> sorted = new ArrayList<>(read);
            sorted.sort(Comparator.comparingInt(Slice::getQueue).thenComparingLong(Slice::getOffset));
            for (Slice slice : sorted) {
                Found.Builder message = response.addFoundBuilder().setSlice(slice);
                groups.forEach(group -> message.addGroups(standing(group, slice, deadOffsets)));
            }
            return completedFuture(response.build());
        });
    }

    /** A dead letter keeps its id and key, so the same query finds it. Of several deaths the last counts. */
    private static void findDead(Query query, Group group, TopicSearch search, Shelf shelf, Map<Seen, Long> offsets)
            throws IOException {
        Parcel letters = new Parcel(MAX_STANDINGS, Long.MAX_VALUE);
        query.run(search, group.getDeadLetterTopicId(), shelf, letters);
        shelf.forEachMessage(letters, true, (piece, offset, message) -> {
            offsets.put(new Seen(group.getId(), Origin.of(message)), offset);
            return true;
        });
    }

    private GroupStanding standing(Group group, Slice slice, Map<Seen, Long> deadOffsets) {
        GroupStanding.Builder result = GroupStanding.newBuilder().setGroupId(group.getId());
        QueueLeases queue = subscriptions.find(group.getId(), slice.getTopicId(), slice.getQueue());
        Standing standing = queue == null ? null : queue.standing(slice.getOffset());
        if (standing != null) {
            MessageState state = switch (standing.getState()) {
                case LEASED -> MessageState.MESSAGE_STATE_LEASED;
                case RETRYING -> MessageState.MESSAGE_STATE_RETRYING;
                default -> MessageState.MESSAGE_STATE_READY;
            };
            return result.setState(state).setAttempts(standing.getAttempts()).build();
        }
        Long letter = deadOffsets.get(
                new Seen(group.getId(), new Origin(slice.getTopicId(), slice.getQueue(), slice.getOffset())));
        QueueLeases dead = deadLetters(group);
        boolean isDead = letter != null && (dead == null || dead.standing(letter) != null);
        return result.setState(isDead ? MessageState.MESSAGE_STATE_DEAD : MessageState.MESSAGE_STATE_DONE)
                .build();
    }

    private @Nullable QueueLeases deadLetters(Group group) {
        return subscriptions.find(group.getId(), group.getDeadLetterTopicId(), context.shard() - 1);
    }
}
