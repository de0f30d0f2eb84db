package dev.furrow.broker.raft;

import dev.furrow.store.SealedFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;

/**
 * Holds back the two promises that Ratis would make too early. It acknowledges an entry that it is sent a second time
 * at once, though the first write may not be flushed or may have failed. And it renames its file of votes without
 * syncing the folder, so a power cut could let it vote twice.
 */
final class DurableReplies implements ServerInterceptor {
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int MAX_PAUSES = 2000;

    private final LongSupplier flushedIndex;
    private final Path votesFolder;

    DurableReplies(LongSupplier flushedIndex, Path votesFolder) {
        this.flushedIndex = flushedIndex;
        this.votesFolder = votesFolder;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> ratis) {
        return ratis.startCall(
                new SimpleForwardingServerCall<>(call) {
                    @Override
                    public void sendMessage(R reply) {
                        if (isKept(reply)) {
                            super.sendMessage(reply);
                        }
                    }
                },
                headers);
    }

    /** Makes a reply true. One that cannot be is dropped, and the leader asks again. */
    boolean isKept(Object reply) {
        if (reply instanceof AppendEntriesReplyProto append) {
            for (int pauses = 0; append.getMatchIndex() > flushedIndex.getAsLong(); pauses++) {
                if (pauses == MAX_PAUSES) {
                    return false;
                }
                LockSupport.parkNanos(PAUSE_NANOS); // Only a repeat gets here, so polling will do.
            }
        } else if (reply instanceof RequestVoteReplyProto vote
                && vote.getServerReply().getSuccess()) {
            try {
                SealedFile.syncFolder(votesFolder);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return true;
    }
}
