package dev.furrow.store.log;

import java.io.IOException;

/** A position was asked for after retention had freed it. Nothing is damaged. */
public final class FreedException extends IOException {
    private static final long serialVersionUID = 1;

    FreedException(long position) {
        super("position " + position + " of the log has been freed");
    }
}
