package dev.furrow.broker.copy;

import dev.furrow.broker.v1.Goal;
import java.io.IOException;

/** Knows how far a log is committed. */
public interface Goals {
    /** How far a copy of the log may go: at least to the last write that this broker confirmed. It may block. */
    Goal goal() throws IOException;
}
