package examples;

import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.TopicSettings;
import java.time.Duration;

/** A send that is repeated within a day, by any producer, is stored once. */
public final class IdempotencyKeys {
    private IdempotencyKeys() {}

    public static SendReceipt run(Furrow furrow) {
        furrow.admin().createTopic("charges", TopicSettings.of().idempotencyWindow(Duration.ofDays(1)));
        Message charge = Message.to("charges").idempotencyKey("charge-17").body("20 EUR");
        furrow.producer().send(charge).join();

        try (Producer restarted = furrow.newProducer().build()) {
            return restarted.send(charge).join(); // A duplicate, with the id, queue and offset of the first.
        }
    }
}
