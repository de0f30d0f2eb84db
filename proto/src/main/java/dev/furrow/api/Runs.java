package dev.furrow.api;

import dev.furrow.v1.Slice;
import java.util.ArrayList;
import java.util.List;

/**
 * Rising offsets as the API names them: the first, their count, and the gaps among them. Each gap is a pair: how many
 * offsets run up to it, and how many it passes over. So scattered messages cost one slice, settlement or mark.
 */
public final class Runs {
    /** Consecutive offsets, without {@code to}. */
    public record Run(long from, long to) {}

    private final List<Integer> gaps = new ArrayList<>();
    private long offset;
    private long count;
    private long lastFrom;
    private long end;

    /** Refuses gaps that do not fit the count. */
    public static List<Run> of(long offset, long count, List<Integer> gaps) {
        List<Run> runs = new ArrayList<>(1 + gaps.size() / 2);
        long from = offset;
        long left = count;
        for (int i = 0; i < gaps.size(); i += 2) {
            int length = gaps.get(i);
            int gap = i + 1 < gaps.size() ? gaps.get(i + 1) : 0;
            if (length <= 0 || length >= left || gap <= 0) {
                throw ApiException.invalid("gaps must be pairs of positive numbers that lie among the messages");
            }
            runs.add(new Run(from, from + length));
            from += (long) length + gap;
            left -= length;
        }
        runs.add(new Run(from, from + left));
        return runs;
    }

    /** The offset of each message of a slice. */
    public static long[] offsets(Slice slice) {
        long[] offsets = new long[slice.getCount()];
        int index = 0;
        for (Run run : of(slice.getOffset(), slice.getCount(), slice.getGapsList())) {
            for (long offset = run.from; offset < run.to; offset++) {
                offsets[index++] = offset;
            }
        }
        return offsets;
    }

    public boolean canAdd(long from) {
        return count == 0 || from == end || (from > end && from - lastFrom <= Integer.MAX_VALUE);
    }

    public void add(long from, long to) {
        if (count == 0) {
            offset = from;
            lastFrom = from;
        } else if (from != end) {
            gaps.add((int) (end - lastFrom));
            gaps.add((int) (from - end));
            lastFrom = from;
        }
        count += to - from;
        end = to;
    }

    public long offset() {
        return offset;
    }

    public long count() {
        return count;
    }

    public List<Integer> gaps() {
        return gaps;
    }
}
