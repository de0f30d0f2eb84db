package examples;

import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.PullConsumer;
import java.time.Duration;

/** The broker gives a group only the messages that have its tag and meet its condition. */
public final class Filters {
    private Filters() {}

    public static String run(Furrow furrow) {
        furrow.admin().createTopic("payments", 1);
        Producer producer = furrow.producer();
        producer.send(Message.to("payments").tag("card").header("total", "20").body("small"))
                .join();
        producer.send(Message.to("payments").tag("cash").header("total", "900").body("cash"))
                .join();
        producer.send(Message.to("payments").tag("card").header("total", "900").body("large"))
                .join();

        try (PullConsumer fraud = furrow.consumer("fraud")
                .topic("payments")
                .tags("card")
                .where("total > 500")
                .pull()) {
            Delivery suspect = fraud.receive(10, Duration.ofSeconds(30)).get(0);
            suspect.ack().join();
            return suspect.text();
        }
    }
}
