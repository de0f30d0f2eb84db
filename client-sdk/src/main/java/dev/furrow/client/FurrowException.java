package dev.furrow.client;

import dev.furrow.api.ApiException;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.v1.ErrorCode;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Every failure that the SDK reports. Its message is one line that says what to try. */
public sealed class FurrowException extends RuntimeException permits SendException {
    private static final long serialVersionUID = 1;

    private final ErrorCode code;

    public FurrowException(ErrorCode code, String message) {
        super(message);
        this.code = code;
    }

    /** The failure inside what a future threw. Anything that is not Furrow's own is INTERNAL. */
    public static FurrowException of(Throwable thrown) {
        Throwable cause = thrown.getCause();
        if (cause != null && (thrown instanceof CompletionException || thrown instanceof ExecutionException)) {
            return of(cause);
        }
        if (thrown instanceof FurrowException known) {
            return known;
        }
        if (thrown instanceof ApiException answer) {
            return new FurrowException(answer.code(), answer.failure().getMessage());
        }
        FurrowException unexpected = new FurrowException(ErrorCode.INTERNAL, thrown.toString());
        unexpected.initCause(thrown);
        return unexpected;
    }

    public ErrorCode code() {
        return code;
    }

    /** Whether the same call may succeed later. The SDK has already retried it for as long as its timeout allows. */
    public boolean isRetriable() {
        return code == ErrorCode.SESSION_EXPIRED
                || code == ErrorCode.DISK_FULL
                || code == ErrorCode.BROKER_STOPPED
                || Cluster.isPassing(this);
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
