package dev.furrow.broker.filter;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The pattern of a LIKE, over code points. A match takes at most text length times pattern length steps. */
final class LikePattern {
    static final int NO_ESCAPE = -1;

    private static final int ANY_ONE = -2;
    private static final int ANY_RUN = -3;

    private final int[] items;

    private LikePattern(int[] items) {
        this.items = items;
    }

    /** Null when an escape is followed by anything but %, _ or itself. */
    static @Nullable LikePattern parse(String pattern, int escape) {
        int[] items = new int[pattern.length()];
        int count = 0;
        boolean escaped = false;
        for (int point : pattern.codePoints().toArray()) {
            if (escaped) {
                if (point != '%' && point != '_' && point != escape) {
                    return null;
                }
                items[count++] = point;
                escaped = false;
            } else if (point == escape) {
                escaped = true;
            } else {
                items[count++] = switch (point) {
                    case '%' -> ANY_RUN;
                    case '_' -> ANY_ONE;
                    default -> point;
                };
            }
        }
        return escaped ? null : new LikePattern(Arrays.copyOf(items, count));
    }

    /** After a mismatch only the latest % takes more text: whatever an earlier one could take, it can too. */
    boolean matches(String text) {
        int item = 0;
        int at = 0;
        int afterRun = -1;
        int runEnd = 0;
        while (at < text.length()) {
            int point = text.codePointAt(at);
            if (item < items.length && items[item] == ANY_RUN) {
                afterRun = ++item;
                runEnd = at;
            } else if (item < items.length && (items[item] == ANY_ONE || items[item] == point)) {
                item++;
                at += Character.charCount(point);
            } else if (afterRun >= 0) {
                runEnd += Character.charCount(text.codePointAt(runEnd));
                at = runEnd;
                item = afterRun;
            } else {
                return false;
            }
        }
        while (item < items.length && items[item] == ANY_RUN) {
            item++;
        }
        return item == items.length;
    }
}
