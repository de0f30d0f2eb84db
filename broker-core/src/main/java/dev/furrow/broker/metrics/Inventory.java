package dev.furrow.broker.metrics;

import dev.furrow.api.Catalog;
import dev.furrow.broker.state.Progress;
import dev.furrow.broker.state.ShardState;
import dev.furrow.broker.v1.Standing;
import dev.furrow.store.queue.LogicalQueue;
import dev.furrow.v1.Group;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One count of what a shard holds and for whom, from its committed state. It runs on the dispatcher's thread, in steps
 * that are short enough not to hold up consumers, so its figures are not of one instant.
 */
public final class Inventory {
    /** The work of a step, in looks at a queue. */
    private static final int STEP_WORK = 5_000;

    private static final int INDEX_READ_WORK = 20;

    private record Subscription(int groupId, int topicId) {}

    /** Each queue's first unacked offset at the last count, and when that was stored, which saves reading the index. */
    private static final class Floors {
        final long[] offsets;
        /** 0 where it is not known. */
        final long[] millis;

        Floors(int queues) {
            offsets = new long[queues];
            millis = new long[queues];
        }
    }

    final Map<String, Long> topicBytes = new HashMap<>();
    final Map<String, Backlog> backlogs = new HashMap<>();
    long timers;
    long transactions;

    private final Iterator<Topic> topics;
    private final Iterator<Group> groups;
    private final Deque<Walk> walks = new ArrayDeque<>();
    private final Map<Subscription, Floors> floors = new HashMap<>();
    private final Map<Subscription, Floors> earlierFloors;
    private int workLeft;

    /** It takes over what {@code earlier}, which is complete, has learnt. */
    Inventory(Catalog catalog, @Nullable Inventory earlier) {
        topics = catalog.topics().iterator();
        groups = catalog.groups().iterator();
        earlierFloors = earlier == null ? Map.of() : earlier.floors;
    }

    /** Counts some more, and says whether the count is complete. */
    public boolean step(ShardState state) throws IOException {
        for (workLeft = STEP_WORK; workLeft > 0; workLeft--) {
            if (topics.hasNext()) {
                count(state, topics.next());
            } else if (!walks.isEmpty()) {
                if (walks.element().advance(state)) {
                    walks.remove();
                }
            } else if (groups.hasNext()) {
                begin(state, groups.next());
            } else {
                timers = state.holds().timerCount();
                transactions = state.holds().transactionCount();
                return true;
            }
        }
        return false;
    }

    private void count(ShardState state, Topic topic) {
        workLeft -= topic.getQueues();
        for (LogicalQueue queue : state.queues().withMessages(topic.getId())) {
            topicBytes.merge(topic.getName(), queue.bytes(), Long::sum);
        }
    }

    private void begin(ShardState state, Group group) {
        Backlog backlog = new Backlog();
        backlogs.put(group.getName(), backlog);
        // Its dead letters wait for it whether it has subscribed to them or not.
        walks.add(new Walk(group, group.getDeadLetterTopicId(), backlog));
        for (int topicId : state.topicsOf(group.getId())) {
            if (topicId != group.getDeadLetterTopicId()) {
                walks.add(new Walk(group, topicId, backlog));
            }
        }
    }

    /** Through the queues of one subscription. */
    private final class Walk {
        private final Subscription subscription;
        private final boolean ofDeadLetters;
        private final Backlog total;
        private final Backlog found = new Backlog();
        private long @Nullable [] ends;
        private int number;
        /** The first unacked offset of the queue that is being looked at. */
        private long floor;

        Walk(Group group, int topicId, Backlog total) {
            this.total = total;
            subscription = new Subscription(group.getId(), topicId);
            ofDeadLetters = topicId == group.getDeadLetterTopicId();
        }

        /** Says whether it has reached its end. The topic or the group may have been deleted since the last step. */
        boolean advance(ShardState state) throws IOException {
            Topic topic = state.catalog().topic(subscription.topicId);
            ShardState.Subscribed subscribed = state.subscribed(subscription.groupId, subscription.topicId);
            if (topic == null || (subscribed == null && !ofDeadLetters)) {
                return true;
            }
            if (ends == null) {
                ends = state.queues().ends(topic.getId(), topic.getQueues());
            }
            for (; number < ends.length; number++, workLeft--) {
                if (workLeft <= 0) {
                    return false;
                }
                if (ends[number] > 0) {
                    Progress progress = subscribed == null ? new Progress() : subscribed.progress(number);
                    count(state, state.queues().queue(topic.getId(), number), progress, ends.length);
                }
            }
            if (ofDeadLetters) {
                total.deadLetters += found.messages;
                total.pinnedBytes += found.pinnedBytes;
            } else {
                total.add(found);
            }
            total.dropped += subscribed == null ? 0 : subscribed.dropped();
            return true;
        }

        private void count(ShardState state, LogicalQueue queue, Progress progress, int queues) throws IOException {
            found.messages += progress.backlog(queue);
            floor = progress.next();
            progress.forEachUnsettled(this::count);
            // A message that was redriven after it expired lies before the start.
            floor = Math.max(queue.start(), floor);
            if (floor < queue.end()) {
                found.pinnedBytes +=
                        Math.round((double) queue.bytes() * (queue.end() - floor) / (queue.end() - queue.start()));
                found.oldestMillis = Math.min(found.oldestMillis, storedMillis(state, queue, queues));
            }
        }

        private void count(long from, long to, Standing standing) {
            workLeft--;
            floor = Math.min(floor, from);
            found.leased += standing.getState() == Standing.State.LEASED ? to - from : 0;
            found.retrying += standing.getState() == Standing.State.RETRYING ? to - from : 0;
        }

        private long storedMillis(ShardState state, LogicalQueue queue, int queues) throws IOException {
            Floors known = floors.computeIfAbsent(subscription, key -> {
                Floors earlier = earlierFloors.get(key);
                return earlier != null && earlier.offsets.length == queues ? earlier : new Floors(queues);
            });
            if (known.millis[number] == 0 || known.offsets[number] != floor) {
                workLeft -= INDEX_READ_WORK;
                known.offsets[number] = floor;
                known.millis[number] = state.queues().item(queue, floor).timeMillis();
            }
            return known.millis[number];
        }
    }
}
