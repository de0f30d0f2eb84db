package dev.furrow.client;

/** The message of an undecided transaction. Its offset is -1, and its time is when it was prepared. */
public interface OpenTransaction extends StoredMessage {
    /** As {@link Transaction#handle()}. */
    String handle();
}
