package dev.furrow.broker;

import com.google.common.base.Throwables;
import dev.furrow.store.CacheDamageException;
import java.io.IOException;
import java.util.Locale;

/** Reads what a fault is from its root cause. */
final class Faults {
    private Faults() {}

    static String describe(Throwable cause) {
        Throwable root = Throwables.getRootCause(cause);
        return root instanceof IOException && root.getMessage() != null ? root.getMessage() : root.toString();
    }

    /** Java gives the system's error no code. */
    static boolean isOutOfSpace(Throwable cause) {
        return describe(cause).toLowerCase(Locale.ROOT).matches("(?s).*(no space (is )?left|quota exceeded).*");
    }

    static boolean isOfCache(Throwable cause) {
        return Throwables.getRootCause(cause) instanceof CacheDamageException;
    }
}
