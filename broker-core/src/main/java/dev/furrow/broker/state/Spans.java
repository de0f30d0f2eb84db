package dev.furrow.broker.state;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Values for ranges of offsets, so that a run of messages costs as much as one. Ranges exclude their end. Most calls
 * come close after the previous one, so it keeps its place, and they then cost no search.
 *
 * <p>Invariants: spans are not empty, do not overlap, and lie in order in leaves. No leaf is empty, and two neighbours
 * together are more than half full.
 */
public final class Spans<V> {
    private static final int LEAF_SPANS = 64;

    public record Span<V>(long from, long to, V value) {}

    /** Takes one span, or a part of one. */
    public interface Visitor<V> {
        void visit(long from, long to, V value);
    }

    private final List<List<Span<V>>> leaves = new ArrayList<>();

    /** The place: a leaf, and an index in it. After a change it is only a hint. */
    private int leafAt;

    private int at;
    private long count;

    /** How many offsets the spans cover. */
    public long count() {
        return count;
    }

    public @Nullable Span<V> first() {
        return leaves.isEmpty() ? null : leaves.get(0).get(0);
    }

    public boolean isEmpty() {
        return count == 0;
    }

    public @Nullable V get(long offset) {
        Span<V> span = endingAfter(offset);
        return span == null || span.from > offset ? null : span.value;
    }

    /** The first span that ends after {@code offset}. The place moves to it, or past the last span. */
    public @Nullable Span<V> endingAfter(long offset) {
        if (leaves.isEmpty()) {
            return null;
        }
        List<Span<V>> leaf = findLeaf(offset);
        int low = 0;
        int high = leaf.size();
        int probe = Math.min(at, high - 1);
        for (int tries = 0; low < high; tries++) {
            if (leaf.get(probe).to > offset) {
                high = probe--;
            } else {
                low = ++probe;
            }
            probe = tries < 2 ? probe : (low + high) >>> 1;
        }
        at = low;
        return low < leaf.size() ? leaf.get(low) : null;
    }

    public void clear() {
        leaves.clear();
        count = 0;
    }

    /** Covers a range that no span touches, and joins it to neighbours of an equal value. */
    public void put(long from, long to, V value) {
        count += to - from;
        long start = from;
        Span<V> next = endingAfter(from - 1);
        if (next != null && next.to == from) {
            if (next.value.equals(value)) {
                start = next.from;
                delete();
            }
            next = endingAfter(from);
        }
        if (next != null && next.from == to && next.value.equals(value)) {
            replace(new Span<>(start, next.to, value));
        } else {
            insert(new Span<>(start, to, value));
        }
    }

    public void remove(long from, long to) {
        if (count > 0) {
            remove(from, to, value -> true, (start, end, value) -> {});
        }
    }

    /** Uncovers those parts of a range whose value passes {@code which}. The visitor may cover its part again. */
    public void remove(long from, long to, Predicate<V> which, Visitor<V> removed) {
        for (long end = from; end < to; ) {
            Span<V> span = endingAfter(end);
            if (span == null || span.from >= to) {
                return;
            }
            long start = Math.max(end, span.from);
            end = Math.min(to, span.to);
            if (which.test(span.value)) {
                cutOut(span, start, end);
                removed.visit(start, end, span.value);
            }
        }
    }

    /** Visits the covered parts of a range, in order. */
    public void forEach(long from, long to, Visitor<V> visitor) {
        for (Span<V> span = endingAfter(from); span != null && span.from < to; span = endingAfter(span.to)) {
            visitor.visit(Math.max(from, span.from), Math.min(to, span.to), span.value);
        }
    }

    /** The first leaf that ends after {@code offset}, or else the last. */
    private List<Span<V>> findLeaf(long offset) {
        int low = 0;
        int high = leaves.size() - 1;
        if (leafAt <= high && leaves.get(leafAt).get(0).from <= offset) {
            low = leafAt;
            high = end(leafAt) > offset ? leafAt : high;
        }
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (end(middle) > offset) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        leafAt = low;
        return leaves.get(low);
    }

    private long end(int leafNumber) {
        List<Span<V>> leaf = leaves.get(leafNumber);
        return leaf.get(leaf.size() - 1).to;
    }

    // These change what is at the place.

    private void cutOut(Span<V> span, long from, long to) {
        count -= to - from;
        if (to < span.to) {
            replace(new Span<>(to, span.to, span.value));
            if (span.from < from) {
                insert(new Span<>(span.from, from, span.value));
            }
        } else if (span.from < from) {
            replace(new Span<>(span.from, from, span.value));
        } else {
            delete();
        }
    }

    private void replace(Span<V> span) {
        leaves.get(leafAt).set(at, span);
    }

    private void insert(Span<V> span) {
        if (leaves.isEmpty()) {
            leaves.add(new ArrayList<>(2));
            leafAt = 0;
            at = 0;
        }
        List<Span<V>> leaf = leaves.get(leafAt);
        leaf.add(at, span);
        if (leaf.size() > LEAF_SPANS) {
            List<Span<V>> upper = leaf.subList(LEAF_SPANS / 2, leaf.size());
            leaves.add(leafAt + 1, new ArrayList<>(upper));
            upper.clear();
        }
    }

    private void delete() {
        List<Span<V>> leaf = leaves.get(leafAt);
        leaf.remove(at);
        if (leaf.isEmpty()) {
            leaves.remove(leafAt);
        } else {
            joinIfSmall(leafAt + 1);
        }
        joinIfSmall(leafAt);
    }

    /** Joins a leaf to the one before it. */
    private void joinIfSmall(int upper) {
        if (upper > 0
                && upper < leaves.size()
                && leaves.get(upper - 1).size() + leaves.get(upper).size() <= LEAF_SPANS / 2) {
            leaves.get(upper - 1).addAll(leaves.remove(upper));
        }
    }
}
