package dev.furrow.client.cluster;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the name that a mistyped one was probably meant to be. */
public final class Spelling {
    private static final int EDITS_MAX = 2;

    private Spelling() {}

    public static Optional<String> nearest(String typed, List<String> names) {
        String wanted = typed.toLowerCase(Locale.ROOT);
        // In a very short name, two edits make another name.
        int allowed = Math.min(EDITS_MAX, typed.length() / 3);
        String best = null;
        for (String name : names) {
            if (Math.abs(name.length() - typed.length()) <= allowed) {
                int edits = edits(wanted, name.toLowerCase(Locale.ROOT));
                if (edits <= allowed) {
                    best = name;
                    allowed = edits - 1;
                }
            }
        }
        return Optional.ofNullable(best);
    }

    /** How many insertions, deletions and replacements turn one into the other. */
    private static int edits(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[to.length()];
    }
}
