package dev.furrow.store;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.nio.file.Path;

/** Stored bytes are not what was written. The message names the place. */
public sealed class DamageException extends IOException permits CacheDamageException {
    private static final long serialVersionUID = 1;

    public DamageException(Path file, String what) {
        super(file + " is damaged: " + what);
    }

    public static boolean isCauseOf(Throwable fault) {
        return Throwables.getCausalChain(fault).stream().anyMatch(DamageException.class::isInstance);
    }
}
