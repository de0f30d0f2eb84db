package dev.furrow.store.queue;

import com.google.common.collect.Range;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What has been worked out about committed stretches of the log, and can be again. It needs no checkpoint, so any one
 * thread may keep it.
 */
public final class Notes {
    private final StateCache cache;

    Notes(StateCache cache) {
        this.cache = cache;
    }

    public Set<Range<Long>> stretches() throws IOException {
        Set<Range<Long>> stretches = new HashSet<>();
        cache.scan(new byte[] {StateCache.NOTE}, new byte[] {StateCache.NOTE + 1}, (key, note) -> {
            ByteBuffer in = ByteBuffer.wrap(key).position(1);
            return stretches.add(Range.closedOpen(in.getLong(), in.getLong()));
        });
        return stretches;
    }

    public byte @Nullable [] get(Range<Long> stretch) throws IOException {
        return cache.get(key(stretch));
    }

    public void put(Range<Long> stretch, byte[] note) throws IOException {
        cache.write(batch -> batch.put(key(stretch), note));
    }

    public void delete(Range<Long> stretch) throws IOException {
        cache.write(batch -> batch.delete(key(stretch)));
    }

    private static byte[] key(Range<Long> stretch) {
        return ByteBuffer.allocate(1 + 2 * Long.BYTES)
                .put(StateCache.NOTE)
                .putLong(stretch.lowerEndpoint())
                .putLong(stretch.upperEndpoint())
                .array();
    }
}
