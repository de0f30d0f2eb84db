package dev.furrow.store;

/** When an entry counts as stored. */
public enum FlushMode {
    /** Once it is on disk. */
    SYNC,
    /** Once it is in the page cache. It survives the process, but not a power cut. */
    ASYNC
}
