package dev.furrow.store.log;

import com.google.errorprone.annotations.FormatMethod;

/** What the simulation holds the log to. */
enum Invariant {
    /** Every entry that a flush confirmed is there and identical, unless it is freed. So is the last saved base. */
    CONFIRMED_SURVIVES,
    /** Every entry that was appended survives the death of the process, which is what async mode promises. */
    APPENDED_SURVIVES_A_KILL,
    /** The log holds nothing that was never appended, was truncated, or lies after a gap that no base names. */
    NO_PHANTOM,
    /** A flipped bit is reported with its file and position, and is neither served nor taken for a torn tail. */
    DAMAGE_IS_NAMED,
    /** Once an fsync has failed, the log takes and confirms nothing. */
    FAILED_FSYNC_STAYS,
    /** A reader finds its own bytes, in the mapping and in the file, for as long as it holds its pin. */
    NO_FOREIGN_BYTES,
    /** On a full volume the log says so, and still takes entries and a base. It notices when there is room again. */
    RESERVE_HOLDS,
    /** Nothing fails on a healthy disk. */
    NO_FALSE_ALARM;

    @FormatMethod
    void check(boolean holds, String format, Object... values) {
        if (!holds) {
            throw violation(format.formatted(values));
        }
    }

    AssertionError violation(Object detail) {
        return new AssertionError(this + ": " + detail, detail instanceof Throwable cause ? cause : null);
    }
}
