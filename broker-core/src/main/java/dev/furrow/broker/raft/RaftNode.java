package dev.furrow.broker.raft;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.broker.replica.Leadership;
import dev.furrow.broker.v1.Identity;
import dev.furrow.broker.v1.RaftMember;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.store.log.EntryRef;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.RaftServerAsynchronousProtocol;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.apache.ratis.util.ExitUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running Ratis server with its one group. */
final class RaftNode implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(RaftNode.class);
    private static final char DISK_SEPARATOR = '~';

    private final RaftServer server;
    private final RaftServer.Division division;
    private final RaftGroupId groupId;
    private final ClientId clientId = ClientId.randomId();
    private final AtomicLong callIds = new AtomicLong();
    /** Of the one sequencer that runs at a time. Ratis has copied it into the log when a submit returns. */
    private ByteBuffer staging = ByteBuffer.allocateDirect(0);

    private CompletableFuture<?> lastAppend = CompletableFuture.completedFuture(null);
    private boolean closed;

    /** Starts Ratis. A broker that is no founder starts outside the group, and waits for the leader to add it. */
    RaftNode(Identity identity, RaftSettings settings, LogStateMachine machine, LaneRpc.Source source)
            throws IOException {
        ExitUtils.disableSystemExit();
        groupId = groupId(identity);
        boolean founder = identity.getFoundersList().contains(member(identity));
        List<RaftMember> peers = founder ? identity.getFoundersList() : List.of();
        DurableVotes votes = new DurableVotes(currentFolder(identity, settings));
        Parameters parameters = new Parameters();
        GrpcConfigKeys.Server.setServicesCustomizer(parameters, (builder, types) -> builder.intercept(votes));
        source.addTo(parameters);
        server = RaftServer.newBuilder()
                .setServerId(RaftPeerId.valueOf(peerId(identity)))
                .setGroup(RaftGroup.valueOf(
                        groupId, peers.stream().map(RaftNode::peer).toList()))
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setProperties(settings.properties())
                .setParameters(parameters)
                .setStateMachine(machine)
                .build();
        try {
            server.start();
            division = server.getDivision(groupId);
        } catch (IOException | RuntimeException e) {
            server.close();
            throw new IOException("cannot start Raft in " + settings.folder() + ": " + e.getMessage(), e);
        }
    }

    /** Drawn from the founders' disk ids, so that no other shard, past or present, has the same. */
    private static RaftGroupId groupId(Identity identity) {
        List<String> founders =
                identity.getFoundersList().stream().map(RaftMember::getPeerId).toList();
        return RaftGroupId.valueOf(
                UUID.nameUUIDFromBytes(String.join(",", founders).getBytes(UTF_8)));
    }

    /** Where Ratis keeps its votes and its log. */
    static Path currentFolder(Identity identity, RaftSettings settings) {
        return settings.folder().resolve(groupId(identity).getUuid() + "/current");
    }

    static String peerId(Identity identity) {
        return identity.getName() + DISK_SEPARATOR + HexFormat.of().toHexDigits(identity.getDiskId());
    }

    static String nameOf(String peerId) {
        return peerId.substring(0, peerId.indexOf(DISK_SEPARATOR));
    }

    static RaftMember member(Identity identity) {
        return RaftMember.newBuilder()
                .setPeerId(peerId(identity))
                .setRaftAddress(identity.getRaftAddress())
                .build();
    }

    DivisionInfo info() {
        return division.getInfo();
    }

    /** The name of the broker that leads, or empty. */
    String leader() {
        RaftPeerId leader = info().getLeaderId();
        return leader == null ? "" : nameOf(leader.toString());
    }

    long configurationIndex() {
        return division.getRaftConf().getLogEntryIndex();
    }

    /** The peer ids that vote, or none while that is changing. */
    List<String> voters() {
        RaftConfiguration configuration = division.getRaftConf();
        boolean settled = configuration.getPreviousPeers().isEmpty()
                && configuration.getLogEntryIndex() <= info().getLastAppliedIndex();
        return configuration.getCurrentPeers().stream()
                .filter(peer -> settled)
                .map(peer -> peer.getId().toString())
                .toList();
    }

    /** A {@link Leadership.Writer}. Ratis has written the entry, or refused it, by the time this returns. */
    EntryRef write(Leadership leadership, EntryDraft draft, EntryRef previous) {
        if (staging.capacity() < draft.length()) {
            staging = ByteBuffer.allocateDirect(draft.length() + draft.length() / 2);
        }
        ByteBuffer bytes = staging.slice(0, draft.length());
        EntryRef entry = draft.writeTo(bytes, previous);
        // Ratis goes on with later requests after it refuses one, so the first refusal ends the leadership.
        var unused = submit(new LogStateMachine.Submission(leadership, entry, UnsafeByteOperations.unsafeWrap(bytes)))
                .whenComplete((reply, error) -> {
                    if (error != null || !reply.isSuccess()) {
                        leadership.end();
                    }
                });
        return entry;
    }

    /**
     * On the leader, takes the next step to make {@code recovering} a voter that has caught up. Its former self goes
     * first, because Ratis would otherwise feed the one server at their shared address twice.
     */
    void bringIn(Identity recovering) {
        List<String> voters = voters();
        List<RaftPeer> peers = new ArrayList<>(division.getRaftConf().getCurrentPeers());
        if (voters.isEmpty() || voters.contains(peerId(recovering))) {
            return;
        }
        if (peers.removeIf(peer -> nameOf(peer.getId().toString()).equals(recovering.getName()))) {
            reconfigure(peers, "remove the lost disk of " + recovering.getName());
        } else if (recovering.getFoundersCount() > 0) { // It has started Ratis.
            peers.add(peer(member(recovering)));
            reconfigure(peers, "add " + recovering.getName());
        }
    }

    /** Ratis has stored the entries when this returns, and the result completes when they are flushed. */
    synchronized CompletableFuture<AppendEntriesReplyProto> onAppend(AppendEntriesRequestProto request)
            throws IOException {
        checkAddressee(request.getServerRequest());
        CompletableFuture<AppendEntriesReplyProto> reply =
                ((RaftServerAsynchronousProtocol) division).appendEntriesAsync(request);
        if (request.getEntriesCount() == 0) {
            return reply;
        }
        // Ratis confirms an entry that it is sent again at once, though its first write may be unflushed or have
        // failed.
        CompletableFuture<AppendEntriesReplyProto> flushed = reply.thenCombine(lastAppend, (own, earlier) -> own);
        lastAppend = flushed;
        return flushed;
    }

    synchronized InstallSnapshotReplyProto onBehind(InstallSnapshotRequestProto request) throws IOException {
        checkAddressee(request.getServerRequest());
        // Ratis would take the members from a deposed leader's request, even as it refuses it.
        if (request.getLeaderTerm() < info().getCurrentTerm()) {
            return server.installSnapshot(request.toBuilder()
                    .clearLastRaftConfigurationLogEntryProto()
                    .build());
        }
        return server.installSnapshot(request);
    }

    /** Ratis does not check this, and a broker that lost its disk still has its former self's address. */
    private void checkAddressee(RaftRpcRequestProto request) throws IOException {
        if (closed || !request.getReplyId().equals(server.getId().toByteString())) {
            throw new IOException("the request is for a Raft peer that is gone");
        }
    }

    private void reconfigure(List<RaftPeer> peers, String purpose) {
        try {
            var unused = server.setConfigurationAsync(new SetConfigurationRequest(
                            clientId, server.getId(), groupId, callIds.incrementAndGet(), peers))
                    .thenAccept(reply -> LOG.info("Asked Raft to {}: {}", purpose, reply.isSuccess() ? "done" : reply));
        } catch (IOException e) {
            LOG.info("Cannot yet {}: {}", purpose, e.getMessage());
        }
    }

    private CompletableFuture<RaftClientReply> submit(Message message) {
        try {
            // Unlike the server, the division appends on the calling thread, which keeps entries in order.
            return ((RaftClientAsynchronousProtocol) division)
                    .submitClientRequestAsync(RaftClientRequest.newBuilder()
                            .setClientId(clientId)
                            .setServerId(server.getId())
                            .setGroupId(groupId)
                            .setCallId(callIds.incrementAndGet())
                            .setMessage(message)
                            .setType(RaftClientRequest.writeRequestType())
                            .build());
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private static RaftPeer peer(RaftMember member) {
        return RaftPeer.newBuilder()
                .setId(member.getPeerId())
                .setAddress(member.getRaftAddress())
                .build();
    }

    @Override
    public void close() throws IOException {
        server.close();
        synchronized (this) {
            closed = true; // An append that was under way has now left the log.
        }
    }
}
