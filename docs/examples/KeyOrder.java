package examples;

import dev.furrow.client.Furrow;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Ordering;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/** Eight handlers share one queue, and each account's events stay in order. */
public final class KeyOrder {
    private KeyOrder() {}

    public static Map<String, String> run(Furrow furrow) throws InterruptedException {
        furrow.admin().createTopic("accounts", 1);
        furrow.admin().createGroup("ledger", GroupSettings.of().ordering(Ordering.KEY));
        for (String event : List.of("open", "pay", "close")) {
            furrow.producer()
                    .send(Message.to("accounts").key("ada").body(event))
                    .join();
            furrow.producer()
                    .send(Message.to("accounts").key("bob").body(event))
                    .join();
        }

        Map<String, String> history = new ConcurrentHashMap<>();
        CountDownLatch events = new CountDownLatch(6);
        Listener ledger = furrow.consumer("ledger")
                .topic("accounts")
                .concurrency(8)
                .listen(event -> {
                    history.merge(event.key(), event.text(), (past, next) -> past + " " + next);
                    events.countDown();
                });
        events.await();
        ledger.close();
        return history;
    }
}
