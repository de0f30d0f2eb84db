package examples;

import dev.furrow.client.Furrow;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Reader;
import java.io.IOException;
import java.time.Duration;

/** A message fails twice and becomes a dead letter. After the repair, it is redriven. */
public final class Retries {
    private Retries() {}

    public static String run(Furrow furrow) {
        furrow.admin().createTopic("invoices");
        furrow.admin().createGroup("mailer", GroupSettings.of().maxAttempts(2).backoff(Duration.ofMillis(50)));
        furrow.producer().send(Message.to("invoices").body("invoice-1")).join();

        String error;
        Listener broken = furrow.consumer("mailer").topic("invoices").listen(delivery -> {
            throw new IOException("the mail server is down");
        });
        try (broken;
                Reader dead = furrow.reader("mailer.dlq").follow(true).open()) {
            error = dead.iterator().next().headers().get("furrow.error");
        }

        long redriven = furrow.admin().redrive("mailer");
        return redriven + " redriven after " + error;
    }
}
