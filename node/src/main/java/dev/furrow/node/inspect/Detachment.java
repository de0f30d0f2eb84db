package dev.furrow.node.inspect;

import dev.furrow.broker.raft.RaftFolder;
import java.io.IOException;
import java.nio.file.Path;

/** The way on for a shard that has lost most of its disks: one replica's log becomes that of a shard of one. */
public final class Detachment {
    private Detachment() {}

    public static void detach(Path folder) throws IOException {
        try (OfflineLog log = OfflineLog.claim(folder)) {
            if (!log.isReplica()) {
                throw new IOException(log.folder + " is not of a replicated shard, so there is nothing to detach");
            }
            RaftFolder.leave(log.folder);
        }
    }
}
