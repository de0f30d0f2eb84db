package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import dev.furrow.client.Delivery;
import dev.furrow.client.From;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Message;
import dev.furrow.client.PullConsumer;
import dev.furrow.client.Reader;
import dev.furrow.client.SendException;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.TopicInfo;
import dev.furrow.client.TopicSettings;
import dev.furrow.node.TestCluster;
import dev.furrow.v1.ErrorCode;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RetentionTest extends OnCluster {
    private static final byte[] BODY = new byte[100_000];

    @Override
    TestCluster.Builder shape(TestCluster.Builder oneBroker) {
        return oneBroker.set("segment-size", "1MiB").set("max-log-size", "16MiB");
    }

    @Test
    void aFullDiskRefusesSendsNamesTheGroupAndRecoversOnceThatHasCaughtUp() {
        furrow.admin().createTopic(name, TopicSettings.of().retention(Duration.ZERO));
        furrow.admin().createGroup(name);
        furrow.admin().seek(name, name, From.earliest());

        List<CompletableFuture<SendReceipt>> sends = IntStream.range(0, 400)
                .mapToObj(i -> furrow.producer().send(Message.to(name).body(BODY)))
                .toList();
        furrow.producer().flush();
        int stored = (int) sends.stream()
                .takeWhile(send -> !send.isCompletedExceptionally())
                .count();

        // Segments count with their unused ends, which may be half of them.
        assertThat(stored).isBetween(80, 250);
        assertThat(sends.subList(stored, sends.size()))
                .allSatisfy(send -> assertThat(failure(send)).isInstanceOfSatisfying(SendException.class, refusal -> {
                    assertThat(refusal.code()).isEqualTo(ErrorCode.DISK_FULL);
                    assertThat(refusal.outcome()).isEqualTo(SendException.Outcome.REFUSED);
                    assertThat(refusal.isRetriable()).isTrue();
                    assertThat(refusal).hasMessageContaining("group \"" + name + "\" pins " + stored);
                }));
        assertThat(failure(furrow.atomic().send(Message.to(name).body("x")).commit())
                        .code())
                .isEqualTo(ErrorCode.DISK_FULL);
        assertThat(readAll()).hasSize(stored);

        try (PullConsumer consumer = consumer().pull()) {
            receive(consumer, stored).stream().map(Delivery::ack).toList().forEach(CompletableFuture::join);
        }
        assertThat(eventually()
                        .ignoreExceptions()
                        .until(() -> send("again"), Objects::nonNull)
                        .offset())
                .isEqualTo(stored);
    }

    @Test
    void aShorterRetentionTakesOldMessagesAndAReaderOfThemEnds() {
        furrow.admin().createTopic(name);
        IntStream.range(0, 130).forEach(i -> send(Message.to(name).body(BODY)));
        assertThat(furrow.admin().topic(name).bytes()).isGreaterThan(130L * BODY.length);

        try (Reader reader = furrow.reader(name).open()) {
            TopicInfo updated =
                    furrow.admin().updateTopic(name, TopicSettings.of().retention(Duration.ZERO));
            eventually().until(() -> furrow.admin().topic(name).messages() == 0);

            assertThat(updated.retention()).isZero();
            assertThat(Lists.newArrayList(reader)).hasSizeLessThan(130);
        }
        assertThat(furrow.admin().topic(name).queues().get(0).start()).isEqualTo(130);
        eventually()
                .until(() -> cluster.folder("broker-1")
                                .resolve("log")
                                .toFile()
                                .list((folder, file) -> file.endsWith(".log"))
                                .length
                        == 1);
    }

    @Test
    void whatCannotBeARetentionIsRefused() {
        assertThat(furrow.admin().createTopic(name).retention()).isEqualTo(Duration.ofDays(7));

        for (TopicSettings bad : List.of(
                TopicSettings.of().retention(Duration.ofSeconds(-1)),
                TopicSettings.of().retentionBytes(-1),
                TopicSettings.of().queues(2))) {
            assertThatThrownBy(() -> furrow.admin().updateTopic(name, bad))
                    .isInstanceOfSatisfying(
                            FurrowException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.INVALID_REQUEST));
        }
    }
}
