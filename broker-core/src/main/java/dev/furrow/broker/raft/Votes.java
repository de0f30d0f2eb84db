package dev.furrow.broker.raft;

import dev.furrow.broker.v1.RaftVote;
import dev.furrow.store.SealedFile;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.server.protocol.TermIndex;

/**
 * This broker's last vote. Ratis keeps it too, but with no checksum and without syncing the folder, so damage or a
 * power cut could let it vote twice. Ratis's file is therefore made from this one at each start.
 *
 * <p>Invariant: a vote is here before another broker learns of it. A term in which this broker neither voted nor took
 * an entry holds no promise, and may be forgotten.
 */
final class Votes {
    private static final String FILE = "vote";

    private final Path file;
    private final Consumer<Throwable> onFault;
    private RaftVote last;
    private volatile TermIndex floor;

    /** A broker that is {@code forgetful} votes for nobody until {@link #require} is called. */
    Votes(Path folder, boolean forgetful, Consumer<Throwable> onFault) throws IOException {
        floor = forgetful ? TermIndex.valueOf(Long.MAX_VALUE, 0) : TermIndex.valueOf(0, -1);
        this.onFault = onFault;
        file = folder.resolve(FILE);
        last = RaftVote.parseFrom(RaftFolder.read(file));
    }

    static void format(Path folder) throws IOException {
        SealedFile.write(folder.resolve(FILE), RaftVote.getDefaultInstance().toByteArray());
    }

    /** Writes Ratis's file, for a log whose last entry is of {@code logTerm}. */
    synchronized void restore(Path current, long logTerm) throws IOException {
        Properties meta = new Properties();
        meta.setProperty("term", Long.toString(Math.max(logTerm, last.getTerm())));
        meta.setProperty("votedFor", logTerm > last.getTerm() ? "" : last.getCandidateId());
        try (OutputStream out = Files.newOutputStream(current.resolve("raft-meta"))) {
            meta.store(out, null);
        }
    }

    /** Has this broker vote as if its log reached {@code entry}, which it may have done before a power cut. */
    void require(TermIndex entry) {
        floor = entry;
    }

    boolean allows(TermIndex candidatesLast) {
        return candidatesLast.compareTo(floor) >= 0;
    }

    /** Refuses a candidate, be it this broker or another, that is short of what {@link #require} named. */
    void checkCandidate(RequestVoteRequestProto request) throws IOException {
        if (!allows(TermIndex.valueOf(request.getCandidateLastEntry()))) {
            throw new IOException("the candidate may lack entries that this broker lost in a power cut");
        }
    }

    /** Stores this broker's vote for the candidate of {@code request}. */
    synchronized void cast(RequestVoteRequestProto request) throws IOException {
        if (request.getPreVote() || request.getCandidateTerm() <= last.getTerm()) {
            return;
        }
        RaftVote vote = RaftVote.newBuilder()
                .setTerm(request.getCandidateTerm())
                .setCandidateId(request.getServerRequest().getRequestorId().toStringUtf8())
                .build();
        try {
            SealedFile.write(file, vote.toByteArray());
        } catch (IOException e) {
            // Ratis interrupts the calls of an election that is over.
            if (!Thread.currentThread().isInterrupted()) {
                onFault.accept(e);
            }
            throw e;
        }
        last = vote;
    }
}
