package dev.furrow.broker.raft;

import dev.furrow.broker.replica.Leadership;
import dev.furrow.store.FlushMode;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Flusher;
import java.io.IOException;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.exceptions.StateMachineException;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;

/** Turns Ratis's callbacks into calls on the {@link RaftedLog}. */
final class LogStateMachine extends BaseStateMachine {
    private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    /** An entry on its way from the sequencer into Ratis. It never leaves this process as such. */
    record Submission(Leadership leadership, EntryRef entry, ByteString bytes) implements Message {
        @Override
        public ByteString getContent() {
            return UnsafeByteOperations.unsafeWrap(Point.encode(entry));
        }
    }

    /** What the state machine asks of the replication around it. */
    interface Host {
        void onRoleChange();

        void onFault(Throwable fault);
    }

    private final RaftedLog rafted;
    private final CommitLog log;
    private final Flusher flusher;
    private final FlushMode mode;
    private final Host host;

    LogStateMachine(RaftedLog rafted, CommitLog log, Flusher flusher, FlushMode mode, Host host) {
        this.rafted = rafted;
        this.log = log;
        this.flusher = flusher;
        this.mode = mode;
        this.host = host;
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage) throws IOException {
        super.initialize(server, group, storage);
        SnapshotInfo snapshot = getLatestSnapshot();
        if (snapshot != null) {
            setLastAppliedTermIndex(snapshot.getTermIndex());
        }
    }

    // Appending

    @Override
    public TransactionContext startTransaction(RaftClientRequest request) {
        Message message = request.getMessage();
        TransactionContext.Builder transaction =
                TransactionContext.newBuilder().setStateMachine(this).setClientRequest(request);
        if (message instanceof Submission submission) {
            return transaction.setStateMachineData(submission.bytes).build();
        }
        return transaction.build().setException(new IOException("only the broker itself appends to its log"));
    }

    /** Runs under the locks that guard the term and the log's end, so a stale sequencer can never slip an entry in. */
    @Override
    public TransactionContext preAppendTransaction(TransactionContext transaction) throws IOException {
        if (transaction.getClientRequest().getMessage() instanceof Submission submission) {
            long term = getServer().join().getDivision(getGroupId()).getInfo().getCurrentTerm();
            if (submission.leadership.isOver()
                    || submission.leadership.term() != term
                    || submission.entry.position() != log.end()) {
                throw new StateMachineException("the entry's leadership is over", false);
            }
        }
        return transaction;
    }

    @Override
    public CompletableFuture<?> write(LogEntryProto entry) {
        return attempt(() -> {
            rafted.write(entry.getIndex(), data(entry).asReadOnlyByteBuffer());
            flusher.requestIfBehind();
        });
    }

    @Override
    public CompletableFuture<Void> flush(long index) {
        return mode == FlushMode.SYNC ? attempt(log::flush) : DONE;
    }

    @Override
    public CompletableFuture<Void> truncate(long index) {
        return attempt(() -> rafted.truncate(index));
    }

    // Committing

    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        LogEntryProto entry = transaction.getLogEntry();
        rafted.apply(entry);
        updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
        return CompletableFuture.completedFuture(Message.EMPTY);
    }

    @Override
    public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto configuration) {
        rafted.apply(LogEntryProto.newBuilder()
                .setTerm(term)
                .setIndex(index)
                .setConfigurationEntry(configuration)
                .build());
    }

    @Override
    public void notifyTermIndexUpdated(long term, long index) {
        super.notifyTermIndexUpdated(term, index);
        host.onRoleChange();
    }

    // Snapshots

    @Override
    public long takeSnapshot() throws IOException {
        try {
            return rafted.saveSnapshot();
        } catch (IOException e) {
            host.onFault(e); // Ratis would only try again, at once.
            throw e;
        }
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        Point snapshot = rafted.snapshot();
        return snapshot.equals(Point.START) ? null : snapshot;
    }

    // Events

    @Override
    public void notifyNotLeader(Collection<TransactionContext> pending) {
        rafted.endLeadership();
        host.onRoleChange();
    }

    @Override
    public void notifyLeaderChanged(RaftGroupMemberId self, @Nullable RaftPeerId leader) {
        host.onRoleChange();
    }

    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        host.onFault(cause);
    }

    private static ByteString data(LogEntryProto entry) {
        return entry.getStateMachineLogEntry().getStateMachineEntry().getStateMachineData();
    }

    private interface LogAction {
        void run() throws IOException;
    }

    /** A failure stops the broker, and reaches Ratis so that it acknowledges nothing more. */
    private CompletableFuture<Void> attempt(LogAction action) {
        try {
            action.run();
            return DONE;
        } catch (IOException | RuntimeException | InternalError e) {
            host.onFault(e);
            return CompletableFuture.failedFuture(new IOException(e));
        }
    }
}
