package examples;

import dev.furrow.client.Furrow;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Reader;

/** Each input gives exactly one output, since the output is stored together with the ack. */
public final class AtomicWrites {
    private AtomicWrites() {}

    public static String run(Furrow furrow) {
        furrow.admin().createTopic("words");
        furrow.admin().createTopic("lengths");
        furrow.producer().send(Message.to("words").body("furrow")).join();

        Listener counter = furrow.consumer("counter")
                .topic("words")
                .listen(word -> furrow.atomic()
                        .send(Message.to("lengths")
                                .body(word.text() + " has " + word.text().length()))
                        .ack(word)
                        .commit()
                        .join());
        try (counter;
                Reader lengths = furrow.reader("lengths").follow(true).open()) {
            return lengths.iterator().next().text();
        }
    }
}
