package dev.furrow.client.read;

import dev.furrow.api.Runs;
import dev.furrow.batch.Batch;
import dev.furrow.batch.BatchCursor;
import dev.furrow.batch.BatchMessage;
import dev.furrow.client.cluster.Checks;
import dev.furrow.rpc.Buffers;
import dev.furrow.v1.Slice;
import org.jspecify.annotations.Nullable;

/** A slice as a broker sent it. It is decoded on first use, so never on a network thread. Safe for any thread. */
public class StoredSlice {
    public final String topic;
    public final Slice slice;

    /** Null when they are consecutive. */
    private final long @Nullable [] offsets;

    private volatile BatchMessage @Nullable [] messages;

    public StoredSlice(String topic, Slice slice) {
        this.topic = topic;
        this.slice = slice;
        offsets = slice.getGapsCount() == 0 ? null : Runs.offsets(slice);
    }

    public final long offset(int index) {
        return offsets == null ? slice.getOffset() + index : offsets[index];
    }

    /** Whether a message comes right after the one before it in the slice. */
    public final boolean follows(int index) {
        return index > 0 && (offsets == null || offsets[index] == offsets[index - 1] + 1);
    }

    /** Fails with CORRUPT_BATCH if the batch is damaged. */
    public final BatchMessage message(int index) {
        BatchMessage[] decoded = messages;
        return (decoded != null ? decoded : Checks.get(this::decode))[index];
    }

    private synchronized BatchMessage[] decode() {
        BatchMessage[] decoded = messages;
        if (decoded == null) {
            Batch batch = Batch.parse(Buffers.unwrap(slice.getBatch()));
            BatchCursor cursor = batch.cursor();
            cursor.skip(slice.getSkip());
            decoded = new BatchMessage[slice.getCount()];
            for (int i = 0; i < decoded.length; i++) {
                cursor.skip(i == 0 || batch.count() == decoded.length ? 1 : (int) (offset(i) - offset(i - 1)));
                decoded[i] = cursor.message();
            }
            messages = decoded;
        }
        return decoded;
    }
}
