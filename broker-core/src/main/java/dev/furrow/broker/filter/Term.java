package dev.furrow.broker.filter;

import dev.furrow.batch.BatchCursor;
import org.jspecify.annotations.Nullable;

/** A part of a condition. {@link SqlCompiler} checks the types, so each term knows what its operands give. */
interface Term {
    /** A String, a BigDecimal or a Boolean. Null is both NULL and the unknown truth. */
    @Nullable
    Object value(BatchCursor at);

    record Constant(Object constant) implements Term {
        @Override
        public Object value(BatchCursor at) {
            return constant;
        }
    }
}
