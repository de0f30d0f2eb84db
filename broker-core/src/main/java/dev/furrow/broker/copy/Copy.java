package dev.furrow.broker.copy;

import com.google.common.base.Stopwatch;
import com.google.common.collect.RangeSet;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import dev.furrow.api.ApiException;
import dev.furrow.broker.v1.FetchResponse.PartCase;
import dev.furrow.broker.v1.Match;
import dev.furrow.broker.v1.Offer;
import dev.furrow.rpc.Buffers;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.Chain;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Brings a destination up to a goal that the source fixes, checking all that arrives. After a failed fetch the next one
 * goes on from the last entry that was taken, from any broker of the shard.
 *
 * <p>Invariant: the destination has been given every committed entry up to {@code last} that {@code base} keeps. Freed
 * ranges only grow, so that stays true under a newer base.
 */
public final class Copy {
    /** Where a copy goes. It passes over a source with an {@link ApiException}, and gives up with any other. */
    public interface Destination {
        /** Judges an offer before its entries come. */
        void admit(Source source, Offer offer, RangeSet<Long> freed) throws IOException;

        /** Takes the kept entry after {@code previous}. Positions between the two are freed. */
        void add(ByteBuffer entry, EntryRef previous) throws IOException;
    }

    private static final Duration PAUSE = Duration.ofMillis(100);

    private final Destination destination;
    private EntryRef last;
    private @Nullable Base base;

    /** @param last a committed entry, up to which the destination has all that is kept */
    public Copy(Destination destination, EntryRef last) {
        this.destination = destination;
        this.last = last;
    }

    public EntryRef last() {
        return last;
    }

    /** The base that accounts for the holes in the copy, if the source has one. */
    public @Nullable Base base() {
        return base;
    }

    /**
     * Fetches from one source after another, and returns the offer whose goal the destination has reached.
     *
     * @throws ApiException the last failure, once nothing has come for {@code patience}
     */
    public Offer run(Supplier<Source> sources, Duration patience) throws IOException {
        Stopwatch idle = Stopwatch.createStarted();
        while (true) {
            EntryRef before = last;
            try {
                return fetchFrom(sources.get());
            } catch (ApiException e) {
                if (!last.equals(before)) {
                    idle.reset().start();
                } else if (e.isPassing() && idle.elapsed().compareTo(patience) < 0) {
                    Uninterruptibles.sleepUninterruptibly(PAUSE);
                } else {
                    throw e;
                }
            }
        }
    }

    private Offer fetchFrom(Source source) throws IOException {
        try (Source.Parts parts = source.fetch(last)) {
            Offer offer = parts.next(PartCase.OFFER).getOffer();
            Base offered = receiveBase(parts, offer);
            destination.admit(source, offer, Base.freedBy(offered));
            if (offer.getMatch() != Match.SAME && offer.getMatch() != Match.FREED) {
                throw Source.unavailable("it has not committed the entry at position " + last.position());
            }
            if (!Base.freedBy(offered).enclosesAll(Base.freedBy(base))) {
                throw Source.unavailable("its base is older than the copy's");
            }
            base = offered;
            EntryRef goal = Refs.goal(offer);
            Chain chain = new Chain(Base.freedBy(base), last);
            while (last.end() < goal.end()) {
                take(Buffers.unwrap(parts.next(PartCase.ENTRIES).getEntries()), chain);
            }
            if (!last.equals(goal)) {
                throw Source.unavailable("its entries led to " + last + ", not to " + goal);
            }
            return offer;
        }
    }

    private void take(ByteBuffer entries, Chain chain) throws IOException {
        while (entries.hasRemaining()) {
            EntryRef entry = chain.take(entries.slice());
            if (entry == null) {
                throw Source.unavailable("the entry at position " + chain.next() + " was damaged on its way");
            }
            destination.add(entries.slice(entries.position(), entry.length()), last);
            last = entry;
            entries.position(entries.position() + entry.length());
        }
    }

    private static @Nullable Base receiveBase(Source.Parts parts, Offer offer) throws IOException {
        ByteString encoded = ByteString.EMPTY;
        while (encoded.size() < offer.getBaseBytes()) {
            encoded = encoded.concat(parts.next(PartCase.BASE).getBase());
        }
        if (Bases.checksum(encoded) != offer.getBaseCrc()) {
            throw Source.unavailable("the base was damaged on its way");
        }
        return Bases.decode(encoded);
    }
}
