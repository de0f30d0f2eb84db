package dev.furrow.broker.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.furrow.api.Limits;
import dev.furrow.batch.BatchCursor;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The tags that pass, as sorted UTF-8, so that a message's tag is looked up where it lies. Empty passes all. */
final class TagSet {
    private static final Splitter ALTERNATIVES = Splitter.on("||").trimResults().omitEmptyStrings();
    private static final byte[] ANY = {'*'};

    private final byte[][] sorted;

    private TagSet(byte[][] sorted) {
        this.sorted = sorted;
    }

    static TagSet of(List<String> elements) {
        long bytes = elements.stream()
                .mapToLong(element -> element.getBytes(UTF_8).length)
                .sum();
        Limits.checkBytes("the filter's list of tags", bytes, Limits.FILTER_BYTES);
        TreeSet<byte[]> tags = new TreeSet<>(BatchCursor::compareTags);
        for (String element : elements) {
            for (String tag : ALTERNATIVES.split(element)) {
                byte[] utf8 = tag.getBytes(UTF_8);
                Limits.checkBytes("a tag of the filter", utf8.length, Limits.TAG_BYTES);
                tags.add(utf8);
            }
        }
        return new TagSet(tags.contains(ANY) ? new byte[0][] : tags.toArray(byte[][]::new));
    }

    boolean passesAll() {
        return sorted.length == 0;
    }

    /** Moves the cursor over the messages before the index {@code end}, and runs {@code action} at those that pass. */
    void select(BatchCursor cursor, int end, Runnable action) {
        boolean[] marked = passesAll() ? null : cursor.markTags(sorted);
        while (marked == null ? (cursor.index() + 1 < end && cursor.next()) : cursor.nextTagged(marked, end)) {
            action.run();
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TagSet that && Arrays.deepEquals(sorted, that.sorted);
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(sorted);
    }
}
