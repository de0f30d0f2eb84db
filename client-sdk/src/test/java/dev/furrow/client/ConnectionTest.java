package dev.furrow.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.furrow.v1.ErrorCode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionTest {
    @Test
    void noServerGivesOneLineThatNamesTheAddress() {
        String vacated;
        try (ScriptedBroker broker = new ScriptedBroker("broker-1")) {
            vacated = broker.address();
        }

        assertThat(catchThrowableOfType(FurrowException.class, () -> Furrow.connect(vacated)))
                .returns(ErrorCode.UNAVAILABLE, FurrowException::code)
                .hasMessageStartingWith("cannot reach Furrow at " + vacated)
                .hasMessageNotContaining("\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "no-port", "a b:1", ","})
    void aBadAddressIsRefused(String servers) {
        assertThatThrownBy(() -> Furrow.connect(servers))
                .isInstanceOf(FurrowException.class)
                .hasMessageContaining("host:port");
    }

    @Test
    void anUnknownTopicSuggestsANearName() {
        try (ScriptedBroker broker = new ScriptedBroker("broker-1");
                Furrow furrow = Furrow.connect(broker.address())) {
            assertThatThrownBy(() -> furrow.reader("Order").open())
                    .hasMessage("no topic \"Order\". Did you mean \"orders\"?");
            assertThatThrownBy(() -> furrow.reader("parcels").open())
                    .hasMessageContaining("furrow topic create parcels");
        }
    }

    @Test
    void closeLeavesNoThreadAndRefusesLaterCalls() {
        try (ScriptedBroker broker = new ScriptedBroker("broker-1")) {
            Furrow furrow = Furrow.connect(broker.address());
            Listener listener =
                    furrow.consumer("billing").topic("orders").concurrency(4).listen(delivery -> {});
            CompletableFuture<Void> stopped = listener.stopped();
            PullConsumer puller = furrow.consumer("billing").topic("orders").pull();
            CompletableFuture<SendReceipt> sent =
                    furrow.producer().send(Message.to("orders").body("x"));
            ScriptedBroker.nth(broker.produces, 0).end(ErrorCode.INTERNAL);

            furrow.close();
            furrow.close();

            assertThat(sent).isCompletedExceptionally();
            assertThat(stopped).isCompleted();
            await().untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                    .noneMatch(thread -> thread.getName().startsWith("furrow-")));
            assertThat(furrow.producer().send(Message.to("orders").body("x"))).isCompletedExceptionally();
            assertThatThrownBy(() -> furrow.admin().topics()).hasMessageContaining("closed");
            assertThatThrownBy(() -> puller.receive(1, Duration.ZERO)).hasMessageContaining("closed");
            puller.close();
            listener.close();
        }
    }
}
