package dev.furrow.broker.raft;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import dev.furrow.api.ApiException;
import dev.furrow.broker.v1.PeerGrpc;
import dev.furrow.store.log.CommitLog;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionReplyProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpc;
import org.apache.ratis.server.ServerFactory;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.thirdparty.com.google.protobuf.MessageLite;

/**
 * Ratis's transport: appends go over {@link Lane}s, and votes to the other brokers' gRPC ports. Ratis's own transport
 * ties a peer to its first address for good, and takes a vote from whichever disk answers there. Ratis makes this by
 * its class name.
 */
public final class LaneRpc implements RpcType {
    private static final int VOTE_MILLIS = 3000;

    /** What the transport needs, which reaches it through Ratis's parameters. */
    record Source(CommitLog log, Peers peers, Votes votes, Followers followers, Consumer<Throwable> onFault) {
        void addTo(Parameters parameters) {
            parameters.put(LaneRpc.class.getName(), this, Source.class);
        }
    }

    static BytesValue wrap(MessageLite message) {
        return BytesValue.of(ByteString.copyFrom(message.toByteArray()));
    }

    static ByteBuffer unwrap(BytesValue wrapped) {
        return ByteBuffer.wrap(wrapped.getValue().toByteArray());
    }

    @Override
    public String name() {
        return LaneRpc.class.getName();
    }

    @Override
    public RpcFactory newFactory(Parameters parameters) {
        return new Transport(parameters.getNonNull(name(), Source.class));
    }

    private final class Transport implements ServerFactory, RaftServerRpc {
        private final Source source;

        Transport(Source source) {
            this.source = source;
        }

        @Override
        public RpcType getRpcType() {
            return LaneRpc.this;
        }

        @Override
        public RaftServerRpc newRaftServerRpc(RaftServer server) {
            return this;
        }

        @Override
        public LogAppender newLogAppender(RaftServer.Division server, LeaderState state, FollowerInfo follower) {
            return new LaneAppender(server, state, follower, source);
        }

        @Override
        public void addRaftPeers(Collection<RaftPeer> peers) {
            peers.stream().map(RaftNode::member).forEach(source.peers::learn);
        }

        @Override
        public RequestVoteReplyProto requestVote(RequestVoteRequestProto request) throws IOException {
            source.votes.checkCandidate(request);
            source.votes.cast(request);
            // Ratis would stop for good at a leader's word that this broker is no member. It may be added again.
            return RequestVoteReplyProto.parseFrom(call(request.getServerRequest(), it -> it.vote(wrap(request))))
                    .toBuilder()
                    .clearShouldShutdown()
                    .build();
        }

        @Override
        public StartLeaderElectionReplyProto startLeaderElection(StartLeaderElectionRequestProto request)
                throws IOException {
            return StartLeaderElectionReplyProto.parseFrom(
                    call(request.getServerRequest(), it -> it.stand(wrap(request))));
        }

        private ByteBuffer call(RaftRpcRequestProto header, Function<PeerGrpc.PeerBlockingStub, BytesValue> method)
                throws IOException {
            String name = RaftNode.nameOf(header.getReplyId().toStringUtf8());
            try {
                return unwrap(method.apply(source.peers.stub(name, VOTE_MILLIS)));
            } catch (StatusRuntimeException | ApiException e) {
                throw new IOException(name + ": " + e.getMessage(), e);
            }
        }

        @Override
        public AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto request) {
            throw new UnsupportedOperationException("appends go over lanes");
        }

        @Override
        public InstallSnapshotReplyProto installSnapshot(InstallSnapshotRequestProto request) {
            throw new UnsupportedOperationException("a follower fetches what it lacks");
        }

        /** Ratis only prints it. */
        @Override
        public InetSocketAddress getInetSocketAddress() {
            return new InetSocketAddress(0);
        }

        // The ports and the connections outlive Ratis.

        @Override
        public void start() {}

        @Override
        public void handleException(RaftPeerId peer, Exception cause, boolean reconnect) {}

        @Override
        public void close() {}
    }
}
