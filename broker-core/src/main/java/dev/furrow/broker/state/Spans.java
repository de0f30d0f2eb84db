package dev.furrow.broker.state;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Values for ranges of offsets, so that a run of messages costs as much as one. Ranges exclude their end.
 *
 * <p>Invariant: spans are not empty and do not overlap.
 */
public final class Spans<V> {
    public record Span<V>(long from, long to, V value) {
        public long count() {
            return to - from;
        }
    }

    /** Takes one span, or a part of one. */
    public interface Visitor<V> {
        void visit(long from, long to, V value);
    }

    private final NavigableMap<Long, Span<V>> byEnd = new TreeMap<>();
    private long count;

    public int size() {
        return byEnd.size();
    }

    /** How many offsets the spans cover. */
    public long count() {
        return count;
    }

    public @Nullable Span<V> first() {
        return byEnd.isEmpty() ? null : byEnd.firstEntry().getValue();
    }

    public boolean isEmpty() {
        return byEnd.isEmpty();
    }

    public @Nullable V get(long offset) {
        Span<V> span = endingAfter(offset);
        return span == null || span.from > offset ? null : span.value;
    }

    /** The first span that ends after {@code offset}. */
    public @Nullable Span<V> endingAfter(long offset) {
        Map.Entry<Long, Span<V>> found = byEnd.isEmpty() ? null : byEnd.higherEntry(offset);
        return found == null ? null : found.getValue();
    }

    public void clear() {
        byEnd.clear();
        count = 0;
    }

    /** Covers a range that no span touches, and joins it to neighbours of an equal value. */
    public void put(long from, long to, V value) {
        count += to - from;
        Span<V> before = byEnd.get(from);
        Span<V> after = endingAfter(to);
        long start = from;
        if (before != null && before.value.equals(value)) {
            byEnd.remove(from);
            start = before.from;
        }
        long end = after != null && after.from == to && after.value.equals(value) ? after.to : to;
        byEnd.put(end, new Span<>(start, end, value));
    }

    public void remove(long from, long to) {
        remove(from, to, value -> true, (start, end, value) -> {});
    }

    /** Uncovers those parts of a range whose value passes {@code which}. The visitor may cover its part again. */
    public void remove(long from, long to, Predicate<V> which, Visitor<V> removed) {
        for (long at = from; at < to; ) {
            Span<V> span = endingAfter(at);
            if (span == null || span.from >= to) {
                return;
            }
            long start = Math.max(at, span.from);
            at = Math.min(to, span.to);
            if (which.test(span.value)) {
                if (at < span.to) {
                    byEnd.put(span.to, new Span<>(at, span.to, span.value));
                } else {
                    byEnd.remove(span.to);
                }
                if (span.from < start) {
                    byEnd.put(start, new Span<>(span.from, start, span.value));
                }
                count -= at - start;
                removed.visit(start, at, span.value);
            }
        }
    }

    /** Visits the covered parts of a range, in order. */
    public void forEach(long from, long to, Visitor<V> visitor) {
        if (byEnd.isEmpty()) {
            return;
        }
        for (Span<V> span : byEnd.tailMap(from, false).values()) {
            if (span.from >= to) {
                return;
            }
            visitor.visit(Math.max(from, span.from), Math.min(to, span.to), span.value);
        }
    }
}
