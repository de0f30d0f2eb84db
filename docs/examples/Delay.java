package examples;

import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.Reader;
import dev.furrow.client.SendReceipt;
import java.time.Duration;

/** One reminder arrives after its delay. The other is recalled before it is due. */
public final class Delay {
    private Delay() {}

    public static String run(Furrow furrow) {
        furrow.admin().createTopic("reminders");
        Producer producer = furrow.producer();
        SendReceipt cancel = producer.send(
                        Message.to("reminders").delay(Duration.ofDays(30)).body("cancel the order"))
                .join();
        producer.send(Message.to("reminders").delay(Duration.ofMillis(100)).body("please pay"))
                .join();

        furrow.recall(cancel.handle()).join();

        try (Reader reader = furrow.reader("reminders").follow(true).open()) {
            return reader.iterator().next().text();
        }
    }
}
