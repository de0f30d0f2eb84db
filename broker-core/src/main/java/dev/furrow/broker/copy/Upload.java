package dev.furrow.broker.copy;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import dev.furrow.broker.v1.FetchResponse;
import dev.furrow.broker.v1.Match;
import dev.furrow.broker.v1.Offer;
import dev.furrow.rpc.Region;
import dev.furrow.rpc.Spliced;
import dev.furrow.store.DamageException;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.Chain;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Segment;
import io.grpc.stub.ServerCallStreamObserver;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** The source's side of one fetch. It sends as fast as the caller reads, on the bulk lane by sendfile. */
final class Upload {
    private static final int PART_BYTES = 512 << 10;
    private static final Duration STALL_MAX = Duration.ofSeconds(30);

    private final CommitLog log;
    private final ServerCallStreamObserver<Spliced> responses;
    private final Semaphore news = new Semaphore(0);

    /** To be made on the thread that starts the call. */
    Upload(CommitLog log, ServerCallStreamObserver<Spliced> responses) {
        this.log = log;
        this.responses = responses;
        responses.setOnReadyHandler(news::release);
        responses.setOnCancelHandler(news::release);
    }

    void run(Offer offer, @Nullable Base base, EntryRef after) throws IOException {
        if (offer.getMatch() == Match.DIFFERENT || offer.getMatch() == Match.AHEAD) {
            send(FetchResponse.newBuilder().setOffer(offer));
            return;
        }
        EntryRef goal = Refs.goal(offer);
        if (base != null && base.entry().end() > goal.end()) {
            throw new IOException("the broker has not yet heard from a leader how far its log is committed");
        }
        Chain chain = new Chain(Base.freedBy(base), after);
        try (Pins pins = new Pins(log, Base.freedBy(base), chain.next(), goal)) {
            ByteString encoded = Bases.encode(base);
            send(FetchResponse.newBuilder()
                    .setOffer(offer.toBuilder().setBaseBytes(encoded.size()).setBaseCrc(Bases.checksum(encoded))));
            for (int at = 0; at < encoded.size(); at += PART_BYTES) {
                send(FetchResponse.newBuilder()
                        .setBase(encoded.substring(at, Math.min(encoded.size(), at + PART_BYTES))));
            }
            while (chain.next() < goal.end()) {
                long start = chain.next();
                Segment segment = pins.moveTo(start);
                // The caller checks each entry, so it can tell if the segment was recycled under the socket.
                Region entries = new Region(take(chain, segment, goal.end()), segment.file(), segment.index(start));
                send(new Spliced(segment::keep).add(FetchResponse.ENTRIES_FIELD_NUMBER, entries));
            }
        }
    }

    /** The next entries, up to a hole or the segment's end. They are checked here so that damage is this broker's. */
    private static ByteBuffer take(Chain chain, Segment segment, long goal) throws DamageException {
        long start = chain.next();
        long end = start;
        do {
            EntryRef entry = chain.take(segment.from(end));
            if (entry == null) {
                throw segment.badEntry(end);
            }
            end = entry.end();
        } while (end < Math.min(goal, start + PART_BYTES) && chain.next() == end && segment.holds(end));
        return segment.slice(start, (int) (end - start));
    }

    private void send(FetchResponse.Builder response) throws IOException {
        send(Spliced.of(response.build()));
    }

    private void send(Spliced response) throws IOException {
        news.drainPermits();
        while (!responses.isCancelled() && !responses.isReady()) {
            if (!Uninterruptibles.tryAcquireUninterruptibly(news, STALL_MAX)) {
                throw new IOException("the copy was not read for " + STALL_MAX.toSeconds() + " seconds");
            }
        }
        if (responses.isCancelled()) {
            throw new IOException("the copy was cancelled");
        }
        responses.onNext(response);
    }
}
