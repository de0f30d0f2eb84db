package dev.furrow.node.inspect;

import dev.furrow.store.log.StoredLog;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * One damaged place.
 *
 * @param position where it starts in the log, or null in a file beside the segments
 */
public record Finding(Path file, @Nullable Long position, String what) {
    static Finding of(StoredLog.Damage damage) {
        return new Finding(damage.file(), damage.to() > 0 ? damage.from() : null, damage.what());
    }

    @Override
    public String toString() {
        return file + " is damaged: " + what;
    }
}
