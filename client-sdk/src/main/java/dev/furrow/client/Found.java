package dev.furrow.client;

import java.util.List;

/** The messages that a search found, by queue and oldest first, and whether there are more than fitted. */
public record Found(List<Match> matches, boolean more) {
    /** A message, and where it stands in each group that has subscribed to its topic, in order of name. */
    public record Match(StoredMessage message, List<Standing> groups) {}

    /** {@code attempts} counts the deliveries so far, and is not kept once a message is done. */
    public record Standing(String group, State state, int attempts) {}

    public enum State {
        READY,
        LEASED,
        RETRYING,
        /** Acked, or passed over by the group's filter or start. */
        DONE,
        /** Moved to the dead-letter topic, and not redriven since. */
        DEAD
    }
}
