package dev.furrow.store.log;

import com.google.common.math.IntMath;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.sun.management.OperatingSystemMXBean;
import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;
import dev.furrow.store.Kernel;
import dev.furrow.store.Pacer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.RoundingMode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the page cache in step with the log's end: pages are made ready ahead of it, and given back far behind it. Only
 * speed depends on its advice, apart from which positions count as hot.
 */
final class Pages {
    private static final Logger LOG = LoggerFactory.getLogger(Pages.class);

    /** How much of the log's end stays in memory. Reusing these pages is several times faster than taking new ones. */
    private static final long HOT_BYTES = 512L << 20;
    /** Up to this much stays while it is of use: to consumers that lag, or because its segments are freed and recycled. */
    private static final long WIDE_BYTES = Math.min(
            4L << 30,
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize() / 8);

    private static final long RELEASE_STEP_BYTES = 32L << 20;
    private static final int HUGE_PAGE_BYTES = 2 << 20;
    /** Clearing a huge page takes up to milliseconds, which no append should wait for. */
    static final int AHEAD_BYTES = 4 * HUGE_PAGE_BYTES;
    /** A log counts as growing fast from when it gains this much within a tick, until it has not for some ticks. */
    private static final int FAST_TICK_BYTES = 16 << 20;

    private static final int FAST_TICKS = 10;

    /** A log that grows slowly has small pages made ready, so few at a time that no other thread waits for the core. */
    private static final int SMALL_AHEAD_BYTES = 128 << 10;

    private static final int SMALL_PAGES_FLUSH_BYTES = 512 << 10;

    /** A flush into blocks that were never written also waits for the file system's journal, which doubles a small one. */
    private static final int PREWRITE_BYTES = 512 << 10;

    private static final int SMALL_FLUSH_BYTES = 32 << 10;

    private final Segments segments;
    private final LogConfig config;
    private volatile long released;
    private volatile long wideUntil;
    private volatile long meanFlushBytes;
    private volatile long endAtTick;
    private volatile int fastTicksLeft;
    private volatile long populated;
    /** From here on the log has only huge pages. */
    private volatile long smallUntil;
    /** Only a flush touches it. */
    private long prewritten;

    Pages(Segments segments, LogConfig config, long end) {
        this.segments = segments;
        this.config = config;
        released = end;
        endAtTick = end;
        smallUntil = end + 1;
        // A log that takes next to nothing needs nothing made ready.
        populated = end + SMALL_AHEAD_BYTES;
        prewritten = end + PREWRITE_BYTES / 4 + SMALL_FLUSH_BYTES;
    }

    boolean isHot(long position) {
        return position >= released;
    }

    /**
     * Whether a freed segment is faster to fill than a new one. An append to a page that is no longer cached would first
     * read the old one from the disk, and small pages stay small.
     */
    boolean areWorthReusing(long base, long end) {
        return isHot(base) && (base >= smallUntil || !areHuge(end));
    }

    /** For one thread, about twice a second. */
    void tick(long end) {
        fastTicksLeft = end - endAtTick >= FAST_TICK_BYTES ? FAST_TICKS : Math.max(0, fastTicksLeft - 1);
        endAtTick = end;
    }

    /** Huge pages are cheap by the byte. But each is written whole by a flush, and clearing one holds up a core. */
    boolean areHuge(long end) {
        return config.flush() == FlushMode.ASYNC
                ? fastTicksLeft > 0 || end - endAtTick >= FAST_TICK_BYTES
                : meanFlushBytes >= HUGE_PAGE_BYTES / 2;
    }

    /** Notes a flush that is about to start, and returns how far it should go, which may be past the end. */
    long prepareFlush(long from, long end) {
        long mean = (7 * meanFlushBytes + end - from) / 8;
        meanFlushBytes = mean;
        if (!areHuge(end)) {
            smallUntil = end;
        }
        if (config.flush() == FlushMode.ASYNC || mean > SMALL_FLUSH_BYTES || end + PREWRITE_BYTES / 4 < prewritten) {
            return end;
        }
        long start = Math.max(end, prewritten);
        prewritten = start + PREWRITE_BYTES;
        return advise(start, prewritten, Pages::prewrite) ? prewritten : end;
    }

    /** Makes a range durable. The kernel keeps the core while it hands pages to the disk, so small ones go in steps. */
    void force(long from, long to) throws IOException {
        if (config.flush() == FlushMode.SYNC || areHuge(to)) {
            segments.force(from, to);
            return;
        }
        for (long at = from; at < to; at += SMALL_PAGES_FLUSH_BYTES) {
            long next = Math.min(to, at + SMALL_PAGES_FLUSH_BYTES);
            // Consumers are about to read the last ones.
            advise(
                    at,
                    Math.min(next, to - SMALL_AHEAD_BYTES),
                    (segment, start, length) -> Kernel.detach(segment.mapping, start, length));
            segments.force(at, next);
        }
    }

    /** A flush writes whole pages, and the kernel's own choice of size would turn 1 KiB into 512. */
    private static void prewrite(Segment segment, int start, int length) throws IOException {
        int next = IntMath.divide(start, HUGE_PAGE_BYTES, RoundingMode.CEILING) * HUGE_PAGE_BYTES;
        if (next < start + length) {
            Kernel.release(
                    segment.file, segment.mapping, next, Math.min(HUGE_PAGE_BYTES, segment.mapping.capacity() - next));
        }
        Kernel.dirtySmallPages(segment.mapping, start, length);
    }

    boolean isPopulationDue(long end) {
        if (config.append() != AppendMode.MMAP) {
            return false;
        }
        return areHuge(end)
                ? end + AHEAD_BYTES / 2 > populated
                : config.flush() == FlushMode.ASYNC && end + SMALL_AHEAD_BYTES / 2 > populated;
    }

    /** For one thread. */
    void populate(long end) {
        if (!isPopulationDue(end)) {
            return;
        }
        if (!areHuge(end)) {
            long from = Math.max(end, populated);
            populated = end + SMALL_AHEAD_BYTES;
            advise(from, populated, (segment, start, length) -> Kernel.dirtySmallPages(segment.mapping, start, length));
        } else {
            long from = Math.max(end, Math.min(populated, end + AHEAD_BYTES / 2) - HUGE_PAGE_BYTES);
            populated = end + AHEAD_BYTES;
            advise(from, populated, (segment, start, length) -> Kernel.populate(segment.mapping, start, length));
        }
    }

    /** The pages at {@code position} are being read or recycled. For any thread. */
    void onUse(long position, long end) {
        if (end - position > HOT_BYTES / 2 && end - position <= WIDE_BYTES) {
            wideUntil = end + WIDE_BYTES;
        }
    }

    /** Gives back the pages that are flushed and no longer near the end. For one thread. */
    void release(long flushed, long end) {
        // A segment's census is taken once it is full, and should find all of it in memory.
        long hot = Math.max(Math.max(HOT_BYTES, 2L * config.segmentBytes()), end < wideUntil ? WIDE_BYTES : 0);
        long to = Math.min(flushed, end - hot);
        // The kernel keeps the core during a step, which takes the longer the smaller the pages are.
        long step = areHuge(end) ? RELEASE_STEP_BYTES : HUGE_PAGE_BYTES;
        Pacer pacer = new Pacer();
        for (long at = released; to - at >= step; at += step) {
            pacer.step();
            released = at + step;
            advise(at, at + step, (segment, start, length) -> {
                // Whole huge pages only: the kernel keeps one that a range merely touches.
                int aligned = start / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
                Kernel.release(segment.file, segment.mapping, aligned, start + length - aligned);
            });
        }
    }

    /** Says false if a file could not be opened, as when descriptors are short. That must not stop the log. */
    @CanIgnoreReturnValue
    private boolean advise(long from, long to, Segments.RangeAction advice) {
        try {
            segments.forEach(from, to, advice);
            return true;
        } catch (IOException e) {
            LOG.debug("The pages from position {} stay as they are", from, e);
            return false;
        }
    }

    /** The log has been cut back. */
    void truncate(long flushed) {
        released = Math.min(released, flushed);
    }
}
