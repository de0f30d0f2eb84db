package examples;

import dev.furrow.client.Checker;
import dev.furrow.client.Committed;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A message becomes visible only if the change to a database that it announces was committed. */
public final class Transactions {
    private Transactions() {}

    public static Committed run(Furrow furrow) {
        furrow.admin().createTopic("signups");
        Set<String> database = ConcurrentHashMap.newKeySet();

        // The checker decides for any producer of the topic that died between its prepare and its commit.
        Checker checker = open -> {
            if (database.contains(open.key())) {
                return Checker.Decision.COMMIT;
            }
            boolean abandoned = open.time().isBefore(Instant.now().minus(Duration.ofMinutes(10)));
            return abandoned ? Checker.Decision.ROLLBACK : Checker.Decision.UNKNOWN;
        };
        try (Producer producer =
                furrow.newProducer().checker(checker, "signups").build()) {
            Transaction signup = producer.prepare(
                            Message.to("signups").key("ada").body("welcome"))
                    .join();
            database.add("ada");
            return signup.commit().join();
        }
    }
}
