package dev.furrow.store;

import java.nio.file.Path;

/** Damage that says nothing of the log, and is gone once the cache is opened again. */
public final class CacheDamageException extends DamageException {
    private static final long serialVersionUID = 1;

    public CacheDamageException(Path folder, String what) {
        super(folder, what + "; it is rebuilt from the log");
    }
}
