package examples;

import dev.furrow.client.Furrow;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Ordering;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A queue is handled strictly in order: a message that fails holds up those behind it. */
public final class QueueOrder {
    private QueueOrder() {}

    public static List<String> run(Furrow furrow) throws InterruptedException {
        furrow.admin().createTopic("changes", 1);
        furrow.admin()
                .createGroup(
                        "replica", GroupSettings.of().ordering(Ordering.QUEUE).backoff(Duration.ofMillis(50)));
        for (String change : List.of("create", "insert", "drop")) {
            furrow.producer().send(Message.to("changes").body(change)).join();
        }

        BlockingQueue<String> applied = new LinkedBlockingQueue<>();
        Listener replica = furrow.consumer("replica").topic("changes").listen(change -> {
            if (change.text().equals("insert") && change.attempt() == 1) {
                change.fail("the table is locked").join();
            } else {
                applied.add(change.text());
            }
        });
        try (replica) {
            return List.of(applied.take(), applied.take(), applied.take());
        }
    }
}
