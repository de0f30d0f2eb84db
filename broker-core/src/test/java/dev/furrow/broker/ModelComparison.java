package dev.furrow.broker;

import static dev.furrow.v1.MessageState.MESSAGE_STATE_LEASED;
import static dev.furrow.v1.MessageState.MESSAGE_STATE_READY;
import static dev.furrow.v1.MessageState.MESSAGE_STATE_RETRYING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.collect.Iterables;
import dev.furrow.v1.FindRequest;
import dev.furrow.v1.Found;
import dev.furrow.v1.GroupStanding;
import dev.furrow.v1.ProgressResponse;
import dev.furrow.v1.QueueProgress;
import dev.furrow.v1.SubscriptionProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares what a broker shows with its model, and changes neither. */
record ModelComparison(ModelShard model, TestClient client) {
    /** Cheap enough for every step. */
    void ofCounts() {
        for (ModelGroup group : model.groups) {
            ProgressResponse progress = client.wholeProgress(group.id());
            assertThat(progress.getDead())
                    .as("dead in %s", group)
                    .isEqualTo(group.dead().size());
            List<ModelShard.QueueId> shown = new ArrayList<>();
            for (SubscriptionProgress subscription : progress.getSubscriptionsList()) {
                for (QueueProgress queue : subscription.getQueuesList()) {
                    shown.add(new ModelShard.QueueId(subscription.getTopicId(), queue.getQueue()));
                    ofCounts(group, Iterables.getLast(shown), queue);
                }
            }
            assertThat(shown).containsExactlyInAnyOrderElementsOf(model.queues.keySet());
        }
    }

    void ofEverything() {
        ofCounts();
        assertThat(client.undecided()).isEqualTo(model.undecided());
        model.queues.forEach((id, stored) -> assertThat(client.read(id.topic(), id.queue()))
                .as("%s", id)
                .extracting(it ->
                        it.message().id() + " " + it.body() + " " + it.slice().getTimeMillis())
                .isEqualTo(stored.stream()
                        .map(it -> it.message().id() + " " + it.message().body() + " " + it.timeMillis())
                        .toList()));
        model.groups.forEach(this::ofLetters);
        all().filter(it -> it.message().key() != null)
                .collect(Collectors.groupingBy(
                        it -> Map.entry(it.queue().topic(), it.message().key())))
                .forEach((key, stored) ->
                        ofFound(client.findRequest(key.getKey()).setKey(key.getValue()), stored));
    }

    void ofFound(FindRequest.Builder request, List<ModelShard.Stored> expected) {
        List<Found> found = client.admin.find(request.setLimit(10_000).build()).getFoundList();
        assertThat(found)
                .extracting(it -> Received.only(it.getSlice()).message().id())
                .isEqualTo(expected.stream().map(it -> it.message().id()).toList());
        for (int i = 0; i < found.size(); i++) {
            ModelShard.Stored stored = expected.get(i);
            for (ModelGroup group : model.groups) {
                ModelGroup.Standing it = group.queue(stored.queue()).get((int) stored.offset());
                GroupStanding standing = group.standing(it);
                // The filter may have yet to see a message that it will pass over.
                GroupStanding unseen =
                        standing.toBuilder().setState(MESSAGE_STATE_READY).build();
                assertThat(found.get(i).getGroupsList())
                        .as("%s in %s", stored, group)
                        .containsAnyOf(standing, group.passes(it) ? standing : unseen);
            }
        }
    }

    Stream<ModelShard.Stored> all() {
        return model.queues.values().stream().flatMap(List::stream);
    }

    private static void ofCounts(ModelGroup group, ModelShard.QueueId id, QueueProgress shown) {
        List<ModelGroup.Standing> all = group.queue(id);
        List<ModelGroup.Standing> unacked = group.unacked(id);
        long floor = unacked.isEmpty() ? all.size() : unacked.get(0).stored.offset();
        QueueProgress.Builder expected = QueueProgress.newBuilder()
                .setQueue(id.queue())
                .setFloor(floor)
                .setEnd(all.size())
                .setReady(count(unacked, it -> it.state == MESSAGE_STATE_READY))
                .setLeased(count(unacked, it -> it.state == MESSAGE_STATE_LEASED))
                .setRetrying(count(unacked, it -> it.state == MESSAGE_STATE_RETRYING));
        if (group.tag != null && shown.getFloor() <= floor) {
            // What the filter has yet to see counts as ready.
            long unseen = count(all, it -> it.stored.offset() >= shown.getFloor() && !group.passes(it));
            expected.setFloor(shown.getFloor())
                    .setReady(Math.max(expected.getReady(), Math.min(shown.getReady(), expected.getReady() + unseen)));
        }
        assertThat(shown.toBuilder().clearOldestAgeMillis().build())
                .as("%s in %s", group, id)
                .isEqualTo(expected.build());
    }

    private void ofLetters(ModelGroup group) {
        assertThat(client.read(group.definition.getDeadLetterTopicId(), 0))
                .as("the dead letters of %s", group)
                .extracting(
                        it -> it.message().id(),
                        it -> it.message().headers().get("furrow.origin.offset"),
                        it -> it.message().headers().get("furrow.attempts"))
                .containsExactlyInAnyOrderElementsOf(group.letters.stream()
                        .map(it -> tuple(
                                it.of().stored.message().id(),
                                "" + it.of().stored.offset(),
                                "" + it.attempts()))
                        .toList());
    }

    private static long count(List<ModelGroup.Standing> standings, Predicate<ModelGroup.Standing> test) {
        return standings.stream().filter(test).count();
    }
}
