package dev.furrow.broker;

import static dev.furrow.broker.TestClient.settlement;

import com.google.common.collect.Iterables;
import dev.furrow.api.Runs;
import dev.furrow.batch.Batch;
import dev.furrow.batch.BatchCursor;
import dev.furrow.batch.BatchMessage;
import dev.furrow.v1.Settlement;
import dev.furrow.v1.Slice;
import dev.furrow.v1.Verdict;
import java.util.ArrayList;
import java.util.List;

/** One message of a slice. */
record Received(Slice slice, long offset, BatchMessage message) {
    static List<Received> all(List<Slice> slices) {
        List<Received> all = new ArrayList<>();
        for (Slice slice : slices) {
            Batch batch = Batch.parse(slice.getBatch().asReadOnlyByteBuffer());
            BatchCursor cursor = batch.cursor();
            long[] offsets = Runs.offsets(slice);
            cursor.skip(slice.getSkip());
            for (int i = 0; i < slice.getCount(); i++) {
                cursor.skip(i == 0 || batch.count() == offsets.length ? 1 : (int) (offsets[i] - offsets[i - 1]));
                all.add(new Received(slice, offsets[i], cursor.message()));
            }
        }
        return all;
    }

    static Received only(Slice slice) {
        return Iterables.getOnlyElement(all(List.of(slice)));
    }

    String body() {
        return message.text();
    }

    int attempt() {
        return slice.getAttempt();
    }

    Settlement.Builder as(Verdict verdict) {
        return settlement(slice, verdict).setOffset(offset).setCount(1).clearGaps();
    }

    @Override
    public String toString() {
        return "%s at %d/%d/%d, attempt %d"
                .formatted(message.id(), slice.getTopicId(), slice.getQueue(), offset, attempt());
    }
}
