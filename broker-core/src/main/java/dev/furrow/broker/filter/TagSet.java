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

    /** Whether each tag number of the cursor's batch passes. */
    boolean[] judge(BatchCursor batch) {
        boolean[] passes = new boolean[batch.tagCount() + 1];
        for (int number = 0; number < passes.length; number++) {
            passes[number] = test(batch, number);
        }
        return passes;
    }

    private boolean test(BatchCursor batch, int number) {
        int low = 0;
        int high = sorted.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            int order = batch.compareTag(number, sorted[middle]);
            if (order == 0) {
                return true;
            } else if (order < 0) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return passesAll();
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
