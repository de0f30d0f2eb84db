package dev.furrow.broker.copy;

import com.google.protobuf.ByteString;
import dev.furrow.api.ApiException;
import dev.furrow.broker.v1.Offer;
import dev.furrow.store.log.EntryRef;
import java.nio.ByteBuffer;

/** The name of an entry, as Protobuf messages carry it. */
public final class Refs {
    private Refs() {}

    public static ByteString encode(EntryRef entry) {
        return ByteString.copyFrom(
                entry.putTo(ByteBuffer.allocate(EntryRef.BYTES)).array());
    }

    public static EntryRef decode(ByteString encoded) {
        if (encoded.size() != EntryRef.BYTES) {
            throw ApiException.invalid("an entry is named by " + EntryRef.BYTES + " bytes, not " + encoded.size());
        }
        return EntryRef.getFrom(encoded.asReadOnlyByteBuffer());
    }

    /** The entry with which a copy of that offer ends. */
    public static EntryRef goal(Offer offer) {
        return decode(offer.getGoal().getPoint().getEntry());
    }
}
