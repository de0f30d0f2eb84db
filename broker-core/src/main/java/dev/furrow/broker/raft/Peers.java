package dev.furrow.broker.raft;

import dev.furrow.broker.v1.HelloRequest;
import dev.furrow.broker.v1.HelloResponse;
import dev.furrow.broker.v1.Identity;
import dev.furrow.broker.v1.PeerGrpc;
import dev.furrow.broker.v1.RaftMember;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Statuses;
import dev.furrow.rpc.Transport;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls the other brokers of the shard. For one thread. */
final class Peers implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Peers.class);

    private final Map<String, ManagedChannel> channels = new HashMap<>();
    /** The last trouble with each peer, so that each is logged once. */
    private final Map<String, String> troubles = new HashMap<>();

    Peers(Map<String, Address> addresses) {
        addresses.forEach((name, address) -> channels.put(name, Transport.channel(address)));
    }

    /** The answers of those peers that give one. */
    List<HelloResponse> hello(Identity self) {
        List<HelloResponse> answers = new ArrayList<>();
        channels.forEach((name, channel) -> {
            try {
                HelloResponse answer = stub(channel, 2)
                        .hello(HelloRequest.newBuilder().setCaller(self).build());
                if (answer.getCallee().getName().equals(name)) {
                    answers.add(answer);
                    troubles.remove(name);
                } else {
                    note(name, "its address is that of " + answer.getCallee().getName());
                }
            } catch (StatusRuntimeException e) {
                note(name, Statuses.fromStatus(e).failure().getMessage());
            }
        });
        return answers;
    }

    /**
     * The founders of the shard as far as {@code answers} settle them, or none.
     *
     * <pre>
     * a peer names founders, this disk among them   those
     * a peer names others                           those, once the leader has removed this broker's lost disk
     * every peer answers, and none names any        all members: no disk has ever voted
     * otherwise                                     wait: the silent peer may hold the only copy
     * </pre>
     */
    List<RaftMember> founders(Identity self, List<HelloResponse> answers) {
        for (HelloResponse answer : answers) {
            List<RaftMember> founders = answer.getCallee().getFoundersList();
            List<String> voters = answer.getVoterIdsList();
            boolean vacant =
                    !voters.isEmpty() && voters.stream().map(RaftNode::nameOf).noneMatch(self.getName()::equals);
            if (vacant || founders.contains(RaftNode.member(self))) {
                return founders;
            }
        }
        if (answers.size() < channels.size()
                || answers.stream().anyMatch(answer -> answer.getCallee().getFoundersCount() > 0)) {
            return List.of();
        }
        return Stream.concat(Stream.of(self), answers.stream().map(HelloResponse::getCallee))
                .map(RaftNode::member)
                .sorted(Comparator.comparing(RaftMember::getPeerId))
                .toList();
    }

    private void note(String name, String trouble) {
        if (!trouble.equals(troubles.put(name, trouble))) {
            LOG.info("Waiting for {}: {}", name, trouble);
        }
    }

    private static PeerGrpc.PeerBlockingStub stub(ManagedChannel channel, int deadlineSeconds) {
        channel.resetConnectBackoff();
        return PeerGrpc.newBlockingStub(channel).withDeadlineAfter(deadlineSeconds, TimeUnit.SECONDS);
    }

    /** May be called by any thread, and ends a call in progress. */
    @Override
    public void close() {
        channels.values().forEach(ManagedChannel::shutdownNow);
    }
}
