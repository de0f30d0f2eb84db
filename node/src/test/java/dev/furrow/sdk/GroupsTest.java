package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.furrow.client.Delivery;
import dev.furrow.client.Found;
import dev.furrow.client.From;
import dev.furrow.client.FurrowException;
import dev.furrow.client.GroupInfo;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Lease;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Ordering;
import dev.furrow.client.PullConsumer;
import dev.furrow.client.StoredMessage;
import dev.furrow.client.TopicInfo;
import dev.furrow.node.TestCluster;
import dev.furrow.v1.ErrorCode;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Retries, filters, finding and steering, over two shards. */
class GroupsTest extends OnCluster {
    @Override
    TestCluster.Builder shape(TestCluster.Builder oneBroker) {
        return oneBroker.shards(2);
    }

    @Test
    void spentAndRejectedMessagesAreDeadLettersUntilRedrivenToTheirGroupAlone() {
        fill(2, 2);
        GroupInfo group = furrow.admin()
                .createGroup(name, GroupSettings.of().maxAttempts(2).backoff(Duration.ZERO));
        PullConsumer other = furrow.consumer(name + "-other").topic(name).pull();
        furrow.ack(receive(other, 2)).join();
        Listener listener = consumer().listen(delivery -> {
            if (delivery.queue() == 0) {
                throw new IOException("attempt " + delivery.attempt());
            }
            delivery.reject("x".repeat(5000)).join();
        });
        eventually().until(() -> furrow.admin().group(name).dead() == 2);
        listener.close();

        List<StoredMessage> dead = readAll(group.deadLetterTopic());
        assertThat(dead)
                .extracting(
                        StoredMessage::text,
                        m -> m.headers().get("furrow.attempts"),
                        m -> m.headers().get("furrow.error"))
                .containsExactlyInAnyOrder(
                        tuple("0", "2", "java.io.IOException: attempt 2"), tuple("1", "1", "x".repeat(1024)));
        assertThat(furrow.admin()
                        .findById(name, dead.get(0).id())
                        .matches()
                        .get(0)
                        .groups())
                .extracting(Found.Standing::state)
                .containsExactly(Found.State.DEAD, Found.State.DONE);

        assertThat(furrow.admin().redrive(name)).isEqualTo(2);
        assertThat(receive(consumer().pull(), 2))
                .extracting(Delivery::text, Delivery::attempt)
                .containsExactlyInAnyOrder(tuple("0", 1), tuple("1", 1));
        assertThat(other.receive(1, Duration.ZERO)).isEmpty();
        assertThat(furrow.admin().group(name).dead()).isZero();
    }

    @Test
    void aDeadLetterTopicIsListedAndTakesNoSend() {
        String topic = furrow.admin().createGroup("g".repeat(127)).deadLetterTopic();
        assertThat(furrow.admin().topics())
                .filteredOn(TopicInfo::deadLetters)
                .extracting(TopicInfo::name)
                .contains(topic);
        assertThat(readAll(topic)).isEmpty();
        assertThat(failure(furrow.producer().send(Message.to(topic).body("")))).hasMessageContaining("dead letters");
        assertThatThrownBy(() -> readAll("nobody.dlq")).hasMessageContaining("comes with its group");
    }

    @Test
    void anUpdateChangesOnlyWhatItNames() {
        furrow.admin()
                .createGroup(name, GroupSettings.of().ordering(Ordering.KEY).backoff(Duration.ofSeconds(3)));
        assertThat(furrow.admin().updateGroup(name, GroupSettings.of().maxAttempts(5)))
                .isEqualTo(new GroupInfo(name, Duration.ofSeconds(3), Ordering.KEY, 5, false));
        assertThatThrownBy(() ->
                        furrow.admin().updateGroup(name, GroupSettings.of().maxAttempts(0)))
                .hasMessageContaining("from 1 to");
    }

    @Test
    void receiptsSettleInEveryWayAndReportALostLease() {
        fill(1, 1);
        PullConsumer consumer = consumer().pull();
        Lease first = furrow.receipts(List.of(receive(consumer, 1).get(0).receipt()));
        first.extend(Duration.ofHours(1)).join();
        first.fail("later", Duration.ZERO).join();
        assertThat(failure(first.release()).code()).isEqualTo(ErrorCode.LEASE_LOST);

        Delivery second = receive(consumer, 1).get(0);
        assertThat(second.attempt()).isEqualTo(2);
        furrow.receipts(List.of(second.receipt())).reject("never").join();
        eventually().until(() -> furrow.admin().group(name).dead() == 1);
    }

    @Test
    void aFilterIsTheGroupsAndAnotherIsRefusedWhileItIsInUse() {
        fill(2, 0);
        for (int i = 0; i < 12; i++) {
            send(Message.to(name)
                    .queue(i % 2)
                    .tag("t" + i % 3)
                    .header("n", "" + i)
                    .body("" + i));
        }
        List<String> seen = new CopyOnWriteArrayList<>();
        try (Listener listener =
                consumer().tags("t1", "t0").where("n >= 6").listen(delivery -> seen.add(delivery.text()))) {
            listener.subscribed().join();
            awaitAllAcked();
            assertThat(seen).containsExactlyInAnyOrder("6", "7", "9", "10");
            assertThat(progress().tags()).containsExactly("t0", "t1");
            assertThat(progress().where()).isEqualTo("n >= 6");

            assertThat(failure(consumer().listen(delivery -> {}).subscribed()).code())
                    .isEqualTo(ErrorCode.FILTER_CONFLICT);
            assertThatThrownBy(() -> consumer().where("n >= AND").pull().receive(1, Duration.ZERO))
                    .isInstanceOfSatisfying(
                            FurrowException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.INVALID_REQUEST))
                    .hasMessageContaining("AND");
        }
        assertThatThrownBy(() -> consumer().where(" ".repeat(9000))).hasMessageContaining("8 KiB");
    }

    @Test
    void aRunningGroupIsPausedMovedAndResumed() {
        fill(2, 6);
        List<String> seen = new CopyOnWriteArrayList<>();
        Listener listener = consumer().listen(delivery -> seen.add(delivery.text()));
        listener.subscribed().join();
        awaitAllAcked();
        assertThat(progress().oldestAge()).isEmpty();
        seen.clear();

        assertThat(furrow.admin().pause(name).paused()).isTrue();
        assertThat(furrow.admin().seek(name, From.earliest())).containsExactly(name);
        assertThat(progress().ready()).isEqualTo(6);
        assertThat(progress().oldestAge()).isPresent();
        furrow.admin().seek(name, name, From.time(Instant.now().plusSeconds(60)));
        furrow.admin().seek(name, name, 1, From.offset(1));
        assertThat(seen).isEmpty();

        furrow.admin().resume(name);
        awaitAllAcked();
        listener.close();
        assertThat(seen).containsExactly("3", "5");
        assertThatThrownBy(() -> furrow.admin().seek(name, name, 2, From.latest()))
                .hasMessageContaining("no queue 2");
    }

    @Test
    void aKeyIsFoundOnEveryShardWithItsState() {
        fill(2, 0);
        send(Message.to(name).key("k").queue(1).body("b"));
        PullConsumer consumer = consumer().pull();
        receive(consumer, 1).get(0).fail(Duration.ofHours(1)).join();
        send(Message.to(name).key("k").queue(0).body("a"));
        send(Message.to(name).key("other").queue(0).body("c"));
        receive(consumer, 1);

        assertThat(furrow.admin().findByKey(name, "k").matches())
                .extracting(
                        match -> match.message().text(), match -> match.groups().get(0))
                .containsExactly(
                        tuple("a", new Found.Standing(name, Found.State.LEASED, 1)),
                        tuple("b", new Found.Standing(name, Found.State.RETRYING, 1)));
        assertThat(furrow.admin().findByKey(name, "k", 1))
                .returns(true, Found::more)
                .returns(1, found -> found.matches().size());
        assertThat(furrow.admin().findByKey(name, "none").matches()).isEmpty();
    }
}
