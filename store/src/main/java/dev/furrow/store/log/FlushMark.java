package dev.furrow.store.log;

import com.google.common.hash.Hashing;
import dev.furrow.store.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the last entry that is known to be on disk. A bad entry up to it is damage; one after it is a torn tail.
 *
 * <p>It is written after the flush that it reports, so whichever version of it reaches the disk is true, and no
 * flush waits for it. Two slots of {@code | entry:16 | crc32c:4 |} take turns, so that one survives a torn write.
 */
final class FlushMark implements Closeable {
    static final String FILE = "flushed";

    private static final int SLOT_BYTES = EntryRef.BYTES + Integer.BYTES;
    private static final int SLOT_SPACING = 512;

    final Path file;
    private final Disk disk;
    private final FileChannel channel;
    private int nextSlot;
    private boolean unsynced;

    FlushMark(Disk disk, Path file) throws IOException {
        this.disk = disk;
        this.file = file;
        channel = disk.open(file);
    }

    /** The later of the intact slots, or null when neither is intact. */
    @Nullable
    EntryRef read() throws IOException {
        return read(channel);
    }

    static @Nullable EntryRef read(FileChannel channel) throws IOException {
        EntryRef latest = null;
        for (int slot = 0; slot < 2; slot++) {
            ByteBuffer bytes = ByteBuffer.allocate(SLOT_BYTES);
            channel.read(bytes, (long) slot * SLOT_SPACING);
            EntryRef entry = EntryRef.getFrom(bytes.clear());
            if (bytes.getInt() == checksum(bytes) && (latest == null || entry.end() > latest.end())) {
                latest = entry;
            }
        }
        return latest;
    }

    void advance(EntryRef flushed) throws IOException {
        ByteBuffer bytes = flushed.putTo(ByteBuffer.allocate(SLOT_BYTES));
        disk.write(file, channel, bytes.putInt(checksum(bytes)).flip(), (long) nextSlot * SLOT_SPACING);
        nextSlot ^= 1;
        unsynced = true;
    }

    void sync() throws IOException {
        if (unsynced) {
            disk.sync(file, channel);
            unsynced = false;
        }
    }

    /** Sets the mark durably, which may move it back. */
    void reset(EntryRef flushed) throws IOException {
        advance(flushed);
        advance(flushed);
        sync();
    }

    private static int checksum(ByteBuffer slot) {
        return Hashing.crc32c().hashBytes(slot.slice(0, EntryRef.BYTES)).asInt();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
