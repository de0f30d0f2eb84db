package dev.furrow.store.log;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import dev.furrow.store.SealedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What stands in for the freed entries of a log: {@code | version:4 | entry:16 | freed ranges | state |}.
 *
 * @param entry the entry that it stands at, which the log keeps
 * @param freed all that has been freed so far: closed-open ranges of whole entries before {@code entry}
 * @param state what the broker had derived from the log up to there
 */
@SuppressWarnings("ArrayRecordComponent") // The state is large, and nobody changes or compares it.
public record Base(EntryRef entry, ImmutableRangeSet<Long> freed, byte[] state) {
    static final String FILE = "base";
    private static final int VERSION = 1;

    public Base {
        checkArgument(
                freed.isEmpty() || Range.closedOpen(0L, entry.position()).encloses(freed.span()),
                "%s is not before %s",
                freed,
                entry);
    }

    /** The base of the log in {@code folder}, if it has one. */
    public static @Nullable Base read(Path folder) throws IOException {
        Path file = folder.resolve(FILE);
        return Files.exists(file) ? decode(ByteBuffer.wrap(SealedFile.read(file))) : null;
    }

    /** What {@code base} has freed: nothing, if there is none. */
    public static ImmutableRangeSet<Long> freedBy(@Nullable Base base) {
        return base == null ? ImmutableRangeSet.of() : base.freed;
    }

    public static Base decode(ByteBuffer in) throws IOException {
        int version = in.getInt();
        if (version != VERSION) {
            throw new IOException("the log's base has the format version " + version + ", and this version reads only "
                    + VERSION + ": use the version of Furrow that wrote it");
        }
        EntryRef entry = EntryRef.getFrom(in);
        ImmutableRangeSet<Long> freed = FreedRanges.getFrom(in);
        byte[] state = new byte[in.remaining()];
        in.get(state);
        return new Base(entry, freed, state);
    }

    public byte[] encode() {
        ByteBuffer out =
                ByteBuffer.allocate(Integer.BYTES + EntryRef.BYTES + FreedRanges.sizeBytes(freed) + state.length);
        FreedRanges.putTo(entry.putTo(out.putInt(VERSION)), freed);
        return out.put(state).array();
    }
}
