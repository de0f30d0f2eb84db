package dev.furrow.deploy.faults;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Broken promises: how many of each kind, with the first few as examples. Safe for any thread. */
final class Violations {
    private static final int EXAMPLES = 3;

    enum Kind {
        LOST,
        DUPLICATED,
        REORDERED,
        PHANTOM,
        FORGOTTEN_ACK,
        TWO_HOLDERS,
        DIFFERENT_REPLICAS,
        /** A broker stopped by itself, a client gave up, or the shard did not become whole again. */
        NO_RECOVERY
    }

    private final Multiset<Kind> counts = EnumMultiset.create(Kind.class);
    private final List<String> examples = new ArrayList<>();

    synchronized void add(Kind kind, String example) {
        if (counts.add(kind, 1) < EXAMPLES) {
            examples.add(kind + ": " + example);
        }
    }

    synchronized Set<Kind> kinds() {
        return Set.copyOf(counts.elementSet());
    }

    @Override
    public synchronized String toString() {
        return counts.isEmpty() ? "none" : counts + "\n  " + String.join("\n  ", examples);
    }
}
