package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.furrow.client.From;
import dev.furrow.client.Reader;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ReaderTest extends OnCluster {
    @Test
    void aBoundedReaderStopsWhereTheQueuesEnded() {
        fill(1, 1000);
        try (Reader reader = furrow.reader(name).open()) {
            send("too late");
            assertThat(texts(reader)).isEqualTo(numbers(1000));
            assertThat(reader.atEnd()).isTrue();
            assertThat(reader.read(SOON)).isEmpty();
        }
    }

    @Test
    void startsAtAnOffsetOfOneQueue() {
        fill(2, 10);
        try (Reader reader = furrow.reader(name).queue(1).from(From.offset(3)).open()) {
            assertThat(texts(reader)).containsExactly("7", "9");
        }
        try (Reader reader = furrow.reader(name).from(From.offset(99)).open()) {
            assertThat(reader.atEnd()).isTrue();
        }
        assertThatThrownBy(() -> furrow.reader(name).queue(2).open()).hasMessageContaining("no queue 2");
    }

    @Test
    void startsAtATime() {
        furrow.admin().createTopic(name);
        Instant before = send("before").time();
        eventually().until(() -> Instant.now().isAfter(before.plusMillis(5)));
        Instant start = send("after").time();
        try (Reader reader = furrow.reader(name).from(From.time(start)).open()) {
            assertThat(texts(reader)).containsExactly("after");
        }
    }

    @Test
    void followsFromTheEndOrFromAnOffsetYetToCome() {
        fill(1, 2);
        try (Reader latest =
                        furrow.reader(name).from(From.latest()).follow(true).open();
                Reader ahead =
                        furrow.reader(name).from(From.offset(3)).follow(true).open()) {
            assertThat(latest.read(Duration.ofMillis(20))).isEmpty();
            send("2");
            send("3");
            assertThat(latest.iterator().next().text()).isEqualTo("2");
            assertThat(latest.iterator().next().text()).isEqualTo("3");
            assertThat(texts(ahead.read(SOON))).containsExactly("3");
        }
    }

    @Test
    void closeEndsAWaitingIterator() {
        fill(1, 1);
        Reader reader = furrow.reader(name).follow(true).open();
        List<String> seen = new CopyOnWriteArrayList<>();
        CompletableFuture<Void> reading =
                CompletableFuture.runAsync(() -> reader.forEach(message -> seen.add(message.text())));
        eventually().until(() -> seen.size() == 1);

        reader.close();

        assertThat(reading).succeedsWithin(SOON);
    }
}
