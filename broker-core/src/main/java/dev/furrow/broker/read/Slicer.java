package dev.furrow.broker.read;

import dev.furrow.api.Runs;
import dev.furrow.rpc.Buffers;
import dev.furrow.v1.Slice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Turns a parcel into slices. The pieces that one lease has of one batch make one slice. */
final class Slicer {
    /** Holds a stream's parcel. Each delivery on a thread uses it again, so it stays in the cache. */
    private static final ThreadLocal<ByteBuffer> SCRATCH = ThreadLocal.withInitial(() -> ByteBuffer.allocate(5 << 18));

    private Slicer() {}

    /** The slices' bytes are valid until this thread's next call. */
    static List<Slice> slices(List<Parcel.Piece> pieces, Shelf shelf) throws IOException {
        List<Slice> slices = new ArrayList<>();
        ByteBuffer scratch = SCRATCH.get().clear();
        for (int from = 0, to; from < pieces.size(); from = to) {
            Parcel.Piece first = pieces.get(from);
            Runs runs = new Runs();
            to = from;
            do {
                runs.add(pieces.get(to).offset(), pieces.get(to).endOffset());
                to++;
            } while (to < pieces.size()
                    && joins(first, pieces.get(to))
                    && runs.canAdd(pieces.get(to).offset()));

            boolean shares = (from > 0 && first.sharesBatchWith(pieces.get(from - 1)))
                    || (to < pieces.size() && first.sharesBatchWith(pieces.get(to)));
            // What is left out of a slice with gaps is sent again later, so sending it along pays only if it is little.
            int wanted = runs.gaps().isEmpty()
                    ? first.batch().count() / 2
                    : first.batch().count() * 7 / 8;
            boolean cut = shares || (runs.count() <= wanted && !first.isCompressed());
            ByteBuffer batch = cut
                    ? shelf.cut(pieces.subList(from, to), (int) runs.count())
                    : toHeap(shelf.checked(first), scratch);
            slices.add(Slice.newBuilder()
                    .setTopicId(first.topicId())
                    .setQueue(first.queue())
                    .setOffset(first.offset())
                    .setCount((int) runs.count())
                    .addAllGaps(runs.gaps())
                    .setSkip(cut ? 0 : (int) (first.offset() - first.batch().offset()))
                    .setTimeMillis(first.batch().timeMillis())
                    .setBatch(Buffers.wrap(batch))
                    .setAttempt(first.label().attempt())
                    .setLease(first.label().lease())
                    .setInTurn(first.label().inTurn())
                    .build());
        }
        return slices;
    }

    private static boolean joins(Parcel.Piece first, Parcel.Piece next) {
        return first.sharesBatchWith(next)
                && first.label().attempt() > 0
                && first.label().equals(next.label());
    }

    /** Protobuf takes only arrays, and would otherwise copy each batch into a new one. */
    private static ByteBuffer toHeap(ByteBuffer batch, ByteBuffer scratch) {
        int length = batch.remaining();
        ByteBuffer target = length <= scratch.remaining() ? scratch : ByteBuffer.allocate(length);
        return target.put(batch).slice(target.position() - length, length);
    }
}
