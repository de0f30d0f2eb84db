package dev.furrow.client;

/** What order a group's consumers keep. */
public enum Ordering {
    NONE,
    /** Each key has one unacked message at a time, while other keys flow. Messages without a key are not ordered. */
    KEY,
    /** Each queue has one holder at a time, who handles its messages one by one. */
    QUEUE
}
