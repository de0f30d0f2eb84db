package dev.furrow.broker.service;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Bounds the bytes of requests or responses that the broker holds for its clients. */
final class Budget {
    private final long limitBytes;
    private final Set<Runnable> waiting = new LinkedHashSet<>();
    private long usedBytes;

    Budget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Counts bytes that have already been read, whether or not they fit. */
    synchronized void take(long bytes) {
        usedBytes += bytes;
    }

    synchronized boolean tryTake(long bytes) {
        boolean fits = usedBytes < limitBytes;
        usedBytes += fits ? bytes : 0;
        return fits;
    }

    /** Says whether there is room. If there is none, {@code onRoom} runs when there is. */
    synchronized boolean hasRoomOr(Runnable onRoom) {
        if (usedBytes >= limitBytes) {
            waiting.add(onRoom);
        }
        return usedBytes < limitBytes;
    }

    /** The caller must hold no stream's lock, since other streams resume on its thread. */
    void give(long bytes) {
        List<Runnable> resumed;
        synchronized (this) {
            usedBytes -= bytes;
            if (waiting.isEmpty() || usedBytes >= limitBytes) {
                return;
            }
            resumed = new ArrayList<>(waiting);
            waiting.clear();
        }
        resumed.forEach(Runnable::run);
    }
}
