package dev.furrow.deploy;

import dev.furrow.client.Delivery;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import java.time.Duration;

/** A worker process. It splits each deposit between two topics, and prints its number once that is confirmed. */
final class Teller {
    static final int CONCURRENCY = 8;

    private Teller() {}

    public static void main(String[] args) {
        try (Furrow furrow = Furrow.connect(System.getenv("FURROW_SERVER"))) {
            furrow.consumer("tellers")
                    .topic("deposits")
                    .concurrency(CONCURRENCY)
                    .lease(Duration.ofSeconds(1))
                    .listen(deposit -> split(furrow, deposit))
                    .stopped()
                    .join();
        }
    }

    private static void split(Furrow furrow, Delivery deposit) {
        long cents = Long.parseLong(deposit.text());
        // The fee differs between attempts, so that halves of different attempts would not add up.
        long fee = deposit.attempt();
        furrow.atomic()
                .send(Message.to("savings").key(deposit.key()).body(Long.toString(cents - fee)))
                .send(Message.to("fees").key(deposit.key()).body(Long.toString(fee)))
                .ack(deposit)
                .commit()
                .join();
        System.out.println(deposit.key());
    }
}
