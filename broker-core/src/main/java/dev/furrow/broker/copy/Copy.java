package dev.furrow.broker.copy;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.RangeSet;
import dev.furrow.broker.v1.FetchResponse.PartCase;
import dev.furrow.broker.v1.Match;
import dev.furrow.broker.v1.Offer;
import dev.furrow.rpc.Buffers;
import dev.furrow.store.log.Chain;
import dev.furrow.store.log.EntryRef;
import java.io.IOException;
import java.nio.ByteBuffer;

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

    private final Destination destination;
    private EntryRef last;

    /** @param last a committed entry, up to which the destination has all that is kept */
    public Copy(Destination destination, EntryRef last) {
        this.destination = destination;
        this.last = last;
    }

    public EntryRef last() {
        return last;
    }

    /**
     * Returns the offer whose goal the destination has reached.
     *
     * @throws ApiException if this source fails or cannot serve
     */
    public Offer fetchFrom(Source source) throws IOException {
        try (Source.Parts parts = source.fetch(last)) {
            Offer offer = parts.next(PartCase.OFFER).getOffer();

            destination.admit(source, offer, ImmutableRangeSet.of());
            if (offer.getMatch() != Match.SAME && offer.getMatch() != Match.FREED) {
                throw Source.unavailable("it has not committed the entry at position " + last.position());
            }
            EntryRef goal = Refs.goal(offer);
            Chain chain = new Chain(ImmutableRangeSet.of(), last);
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
}
