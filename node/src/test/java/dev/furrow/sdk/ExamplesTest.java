package dev.furrow.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.client.Found;
import examples.AtomicWrites;
import examples.Delay;
import examples.Filters;
import examples.FindAndSeek;
import examples.IdempotencyKeys;
import examples.KeyOrder;
import examples.QueueOrder;
import examples.Retries;
import examples.Transactions;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Runs what is in docs/examples. */
class ExamplesTest extends OnCluster {
    @Test
    void retries() {
        assertThat(Retries.run(furrow)).isEqualTo("1 redriven after java.io.IOException: the mail server is down");
    }

    @Test
    void keyOrder() throws InterruptedException {
        assertThat(KeyOrder.run(furrow)).isEqualTo(Map.of("ada", "open pay close", "bob", "open pay close"));
    }

    @Test
    void queueOrder() throws InterruptedException {
        assertThat(QueueOrder.run(furrow)).containsExactly("create", "insert", "drop");
    }

    @Test
    void filters() {
        assertThat(Filters.run(furrow)).isEqualTo("large");
    }

    @Test
    void delay() {
        assertThat(Delay.run(furrow)).isEqualTo("please pay");
    }

    @Test
    void transactions() {
        assertThat(Transactions.run(furrow).offset()).isZero();
    }

    @Test
    void atomicWrites() {
        assertThat(AtomicWrites.run(furrow)).isEqualTo("furrow has 6");
    }

    @Test
    void idempotencyKeys() {
        assertThat(IdempotencyKeys.run(furrow).isDuplicate()).isTrue();
    }

    @Test
    void findAndSeek() {
        assertThat(FindAndSeek.run(furrow)).containsExactly(Found.State.DONE, Found.State.READY);
    }
}
