package dev.furrow.client;

/** What a listener does with each message. */
@FunctionalInterface
public interface Handler {
    /**
     * Returning acks the message, and throwing fails the attempt, with the exception as its error. Neither has an
     * effect once the handler has settled the message itself or committed an {@link AtomicWrite} of it, and
     * returning has none after {@link Delivery#settleLater()}.
     */
    void handle(Delivery delivery) throws Exception;
}
