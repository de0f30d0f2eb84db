package dev.furrow.broker.copy;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.furrow.broker.v1.FetchResponse;
import dev.furrow.broker.v1.Match;
import dev.furrow.broker.v1.Offer;
import dev.furrow.rpc.Buffers;
import dev.furrow.store.DamageException;
import dev.furrow.store.log.Chain;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.Segment;
import io.grpc.stub.ServerCallStreamObserver;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** The source's side of one fetch. It sends straight from the mapping, as fast as the caller reads. */
final class Upload {
    private static final int PART_BYTES = 512 << 10;
    private static final Duration STALL_MAX = Duration.ofSeconds(30);

    private final CommitLog log;
    private final ServerCallStreamObserver<FetchResponse> responses;
    private final Semaphore news = new Semaphore(0);

    /** To be made on the thread that starts the call. */
    Upload(CommitLog log, ServerCallStreamObserver<FetchResponse> responses) {
        this.log = log;
        this.responses = responses;
        responses.setOnReadyHandler(news::release);
        responses.setOnCancelHandler(news::release);
    }

    void run(Offer offer, EntryRef after) throws IOException {
        send(FetchResponse.newBuilder().setOffer(offer));
        long goal = Refs.goal(offer).end();
        Chain chain = new Chain(ImmutableRangeSet.of(), after);
        while (offer.getMatch() == Match.SAME && chain.next() < goal) {
            try (Segment segment = log.pin(chain.next())) {
                send(FetchResponse.newBuilder().setEntries(Buffers.wrap(take(chain, segment, goal))));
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
                throw new DamageException(segment.file(), "the entry at position " + end + " fails its check");
            }
            end = entry.end();
        } while (end < Math.min(goal, start + PART_BYTES) && chain.next() == end && segment.holds(end));
        return segment.slice(start, (int) (end - start));
    }

    /** gRPC has copied the bytes when this returns. */
    private void send(FetchResponse.Builder response) throws IOException {
        news.drainPermits();
        while (!responses.isCancelled() && !responses.isReady()) {
            if (!Uninterruptibles.tryAcquireUninterruptibly(news, STALL_MAX)) {
                throw new IOException("the copy was not read for " + STALL_MAX.toSeconds() + " seconds");
            }
        }
        if (responses.isCancelled()) {
            throw new IOException("the copy was cancelled");
        }
        responses.onNext(response.build());
    }
}
