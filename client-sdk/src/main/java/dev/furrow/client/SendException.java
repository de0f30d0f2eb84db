package dev.furrow.client;

import dev.furrow.v1.ErrorCode;

/** A send that was not confirmed. */
public final class SendException extends FurrowException {
    private static final long serialVersionUID = 1;

    /** What became of the message. */
    public enum Outcome {
        /** It is certainly not stored. */
        REFUSED,
        /** It may be stored, so sending it again may store it twice. */
        UNKNOWN
    }

    private final Outcome outcome;

    public SendException(ErrorCode code, String message, Outcome outcome) {
        super(code, outcome == Outcome.UNKNOWN ? message + " (the message may or may not be stored)" : message);
        this.outcome = outcome;
    }

    public Outcome outcome() {
        return outcome;
    }
}
