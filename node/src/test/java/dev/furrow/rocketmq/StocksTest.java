package dev.furrow.rocketmq;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.client.GroupSettings;
import dev.furrow.client.Ordering;
import dev.furrow.gateway.rocketmq.RocketMqGateway;
import dev.furrow.gateway.rocketmq.v2.AckMessageEntry;
import dev.furrow.gateway.rocketmq.v2.AckMessageRequest;
import dev.furrow.gateway.rocketmq.v2.Code;
import dev.furrow.gateway.rocketmq.v2.Message;
import dev.furrow.gateway.rocketmq.v2.MessagingServiceGrpc;
import dev.furrow.gateway.rocketmq.v2.ReceiveMessageRequest;
import dev.furrow.gateway.upstream.Times;
import dev.furrow.rpc.Address;
import dev.furrow.security.Security;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The gateway pulls ahead for quick receives. By its clock here, each takes 2 ms. */
class StocksTest extends OnGateway {
    private static final int MESSAGES = 4000;

    private final AtomicLong nanos = new AtomicLong();
    private final List<Message> received = new ArrayList<>();
    private RocketMqGateway quick;

    @BeforeEach
    void fillTheTopic() throws IOException {
        received.clear();
        quick = new RocketMqGateway(new Address("127.0.0.1", 0), Security.OFF, upstream, Clock.systemUTC(), nanos::get);
        api = MessagingServiceGrpc.newBlockingStub(connect(quick, name));
        for (int i = 0; i < MESSAGES; i++) {
            var unused =
                    furrow.producer().send(dev.furrow.client.Message.to(name).body("m" + i));
        }
        furrow.producer().flush();
    }

    @AfterEach
    void closeTheGateway() {
        quick.close();
    }

    @Test
    void whatNobodyAsksForGoesBackUntriedAndEveryMessageComesOnce() {
        receiveUntilThereIsAStock();

        eventually().until(() -> leased() == received.size());

        while (received.size() < MESSAGES) {
            receiveAnother(receiving().setBatchSize(32));
        }
        assertThat(received).extracting(Message::getBody).doesNotHaveDuplicates();
        assertThat(received).allMatch(message -> message.getSystemProperties().getDeliveryAttempt() == 1);
        assertThat(received).extracting(this::ack).containsOnly(Code.OK);
        assertThat(leased()).isZero();
    }

    @Test
    void aGatewayThatClosesGivesItsStockBack() {
        receiveUntilThereIsAStock();

        quick.close();

        eventually().until(() -> leased() == received.size());
    }

    @Test
    void aGroupThatIsOrderedByQueueHasNoStock() {
        furrow.admin().createGroup(name, GroupSettings.of().ordering(Ordering.QUEUE));

        for (int i = 0; i < 100; i++) {
            receiveAnother(receiving().setBatchSize(2));
            assertThat(leased()).isEqualTo(2);
            assertThat(received).extracting(this::ack).containsOnly(Code.OK);
            received.clear();
        }
    }

    private void receiveUntilThereIsAStock() {
        eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
            receiveAnother(receiving().setBatchSize(2));
            return leased() > received.size();
        });
    }

    private void receiveAnother(ReceiveMessageRequest.Builder request) {
        nanos.addAndGet(Duration.ofMillis(2).toNanos());
        received.addAll(receive(request.setInvisibleDuration(Times.span(Duration.ofMinutes(1)))));
    }

    private Code ack(Message message) {
        return api.ackMessage(AckMessageRequest.newBuilder()
                        .setGroup(resource)
                        .setTopic(resource)
                        .addEntries(AckMessageEntry.newBuilder()
                                .setReceiptHandle(message.getSystemProperties().getReceiptHandle()))
                        .build())
                .getStatus()
                .getCode();
    }
}
