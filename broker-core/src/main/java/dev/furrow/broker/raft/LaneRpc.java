package dev.furrow.broker.raft;

import dev.furrow.store.log.CommitLog;
import java.util.function.Consumer;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcFactory;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;

/** Ratis's gRPC transport with its appends moved to {@link Lane}s. Ratis makes it by its class name. */
public final class LaneRpc implements RpcType {
    /** What the appenders need, which reaches them through Ratis's parameters. */
    record Source(CommitLog log, Consumer<Throwable> onFault) {
        void addTo(Parameters parameters) {
            parameters.put(LaneRpc.class.getName(), this, Source.class);
        }
    }

    @Override
    public String name() {
        return LaneRpc.class.getName();
    }

    @Override
    public RpcFactory newFactory(Parameters parameters) {
        Source source = parameters.getNonNull(name(), Source.class);
        return new GrpcFactory(parameters) {
            @Override
            public LogAppender newLogAppender(RaftServer.Division server, LeaderState state, FollowerInfo follower) {
                return new LaneAppender(server, state, follower, source.log, source.onFault);
            }
        };
    }
}
