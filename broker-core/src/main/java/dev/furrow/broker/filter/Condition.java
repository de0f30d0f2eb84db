package dev.furrow.broker.filter;

import dev.furrow.batch.BatchCursor;

/** Compiled SQL. It holds nothing of the parser. */
record Condition(String sql, Term root, boolean needsHeaders) {
    boolean test(BatchCursor at) {
        try {
            return root.value(at) instanceof Boolean truth && truth;
        } catch (Terms.WrongType e) {
            return false;
        }
    }
}
