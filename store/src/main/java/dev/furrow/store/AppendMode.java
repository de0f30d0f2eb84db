package dev.furrow.store;

/** How entries get into the page cache. Reads always use the mapping. */
public enum AppendMode {
    MMAP,
    CHANNEL
}
