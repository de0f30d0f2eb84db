package dev.furrow.client;

/** What a listener does with each message. */
@FunctionalInterface
public interface Handler {
    /**
     * Returning acks the message, and throwing fails the attempt. Neither has an effect once the handler has settled the
     * message itself, and returning has none after {@link Delivery#settleLater()}.
     */
    void handle(Delivery delivery) throws Exception;
}
