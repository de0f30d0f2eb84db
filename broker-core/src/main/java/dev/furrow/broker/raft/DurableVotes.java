package dev.furrow.broker.raft;

import dev.furrow.store.SealedFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;

/** Ratis renames its file of votes without syncing the folder, so a power cut could let it vote twice. */
record DurableVotes(Path folder) implements ServerInterceptor {
    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> ratis) {
        return ratis.startCall(
                new SimpleForwardingServerCall<>(call) {
                    @Override
                    public void sendMessage(R reply) {
                        if (reply instanceof RequestVoteReplyProto vote
                                && vote.getServerReply().getSuccess()) {
                            syncFolder();
                        }
                        super.sendMessage(reply);
                    }
                },
                headers);
    }

    private void syncFolder() {
        try {
            SealedFile.syncFolder(folder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
