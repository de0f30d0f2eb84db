package dev.furrow.broker.raft;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * The last CommitLog entry that this broker has counted towards a commit. Its Raft entry was stored by then, so if the
 * CommitLog has the entry and Raft's log does not, the latter is damaged and not merely torn.
 *
 * <p>It is set after the flush that it reports, so it needs none of its own. It counts only if the CommitLog holds that
 * very entry, so it needs no checksum, and a truncation voids it.
 */
final class PromiseMark {
    private final ByteBuffer mapping;

    PromiseMark(Path folder) throws IOException {
        try (FileChannel channel = FileChannel.open(folder.resolve("promised"), CREATE, READ, WRITE)) {
            if (channel.size() < EntryRef.BYTES) {
                channel.write(ByteBuffer.allocate(EntryRef.BYTES), 0); // So that it has its block.
            }
            mapping = channel.map(FileChannel.MapMode.READ_WRITE, 0, EntryRef.BYTES);
        }
    }

    synchronized EntryRef get() {
        return EntryRef.getFrom(mapping.clear());
    }

    synchronized void set(EntryRef entry) {
        entry.putTo(mapping.clear());
    }
}
