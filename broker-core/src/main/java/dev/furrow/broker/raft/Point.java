package dev.furrow.broker.raft;

import com.google.protobuf.ByteString;
import dev.furrow.broker.copy.Refs;
import dev.furrow.broker.v1.RaftPoint;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.jspecify.annotations.Nullable;

/**
 * A committed Raft entry and the CommitLog's last entry at that point. The CommitLog is the whole state, so a point up
 * to which it is flushed is all that a snapshot needs to be.
 *
 * @param configuration the last Raft entry up to there that names the members, or empty
 */
record Point(long term, long index, EntryRef entry, ByteString configuration) implements SnapshotInfo {
    static final Point START = new Point(0, RaftLog.INVALID_LOG_INDEX, EntryRef.NONE, ByteString.EMPTY);

    private static final String SNAPSHOT_FILE = "snapshot";

    static Point loadSnapshot(Path folder) throws IOException {
        return of(RaftPoint.parseFrom(RaftFolder.read(folder.resolve(SNAPSHOT_FILE))));
    }

    void saveAsSnapshot(Path folder) throws IOException {
        SealedFile.write(folder.resolve(SNAPSHOT_FILE), toProto().toByteArray());
    }

    static Point of(RaftPoint proto) {
        return new Point(proto.getTerm(), proto.getIndex(), Refs.decode(proto.getEntry()), proto.getConfiguration());
    }

    RaftPoint toProto() {
        return RaftPoint.newBuilder()
                .setTerm(term)
                .setIndex(index)
                .setEntry(Refs.encode(entry))
                .setConfiguration(configuration)
                .build();
    }

    /** Only the term and the index. */
    static RaftPoint name(TermIndex entry) {
        return RaftPoint.newBuilder()
                .setTerm(entry.getTerm())
                .setIndex(entry.getIndex())
                .build();
    }

    /** The data of a Raft entry that points to {@code entry}. */
    static byte[] encode(EntryRef entry) {
        return entry.putTo(ByteBuffer.allocate(EntryRef.BYTES)).array();
    }

    /** The CommitLog entry that a Raft entry points to. Configurations point to none. */
    static @Nullable EntryRef target(LogEntryProto raftEntry) {
        ByteBuffer data = raftEntry.getStateMachineLogEntry().getLogData().asReadOnlyByteBuffer();
        return data.hasRemaining() ? EntryRef.getFrom(data) : null;
    }

    static @Nullable EntryRef lastTarget(List<LogEntryProto> raftEntries) {
        EntryRef target = null;
        for (int i = raftEntries.size() - 1; i >= 0 && target == null; i--) {
            target = target(raftEntries.get(i));
        }
        return target;
    }

    @Override
    public TermIndex getTermIndex() {
        return TermIndex.valueOf(term, index);
    }

    @Override
    public List<FileInfo> getFiles() {
        return List.of();
    }
}
