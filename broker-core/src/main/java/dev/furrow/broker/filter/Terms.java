package dev.furrow.broker.filter;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.furrow.api.Limits;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the operators mean, NULL included. Each reads all its operands, so that their order never matters. */
final class Terms {
    private static final CharMatcher NUMERIC =
            CharMatcher.anyOf("0123456789+-.eE").precomputed();

    /** A message's text is not the number or the truth that the condition takes it for. That rejects the message. */
    static final class WrongType extends RuntimeException {
        private static final long serialVersionUID = 1;

        WrongType() {
            super(null, null, false, false);
        }
    }

    private Terms() {}

    static Term or(List<Term> terms) {
        return chain(terms, true);
    }

    static Term and(List<Term> terms) {
        return chain(terms, false);
    }

    private static Term chain(List<Term> terms, boolean decisive) {
        Term[] all = terms.toArray(Term[]::new);
        return at -> {
            boolean decided = false;
            boolean unknown = false;
            for (Term term : all) {
                if (term.value(at) instanceof Boolean truth) {
                    decided |= truth == decisive;
                } else {
                    unknown = true;
                }
            }
            if (decided) {
                return decisive;
            }
            return unknown ? null : !decisive;
        };
    }

    static Term not(Term term) {
        return at -> term.value(at) instanceof Boolean truth ? !truth : null;
    }

    static Term isNull(Term term) {
        return at -> term.value(at) == null;
    }

    static Term unknownAsFalse(Term term) {
        return at -> term.value(at) instanceof Boolean truth && truth;
    }

    static Term equal(Term left, Term right) {
        return relate(left, right, Object::equals);
    }

    /** Compares numbers exactly. BigDecimal looks at the exponents first, so a huge one is never written out. */
    static Term compare(Term left, Term right, IntPredicate order) {
        return relate(left, right, (a, b) -> order.test(((BigDecimal) a).compareTo((BigDecimal) b)));
    }

    private static Term relate(Term left, Term right, BiPredicate<Object, Object> relation) {
        return at -> {
            Object a = left.value(at);
            Object b = right.value(at);
            return (a == null || b == null) ? null : relation.test(a, b);
        };
    }

    static Term matches(Term term, Predicate<String> test) {
        return at -> term.value(at) instanceof String text ? test.test(text) : null;
    }

    static Term minus(Term term) {
        if (term instanceof Term.Constant fixed) {
            return new Term.Constant(((BigDecimal) fixed.constant()).negate());
        }
        return at -> term.value(at) instanceof BigDecimal number ? number.negate() : null;
    }

    static Term toNumber(Term term) {
        return at -> {
            if (!(term.value(at) instanceof String text)) {
                return null;
            }
            BigDecimal number = number(text);
            if (number == null) {
                throw new WrongType();
            }
            return number;
        };
    }

    static Term toTruth(Term term) {
        return at -> {
            if (!(term.value(at) instanceof String text)) {
                return null;
            }
            boolean truth = Ascii.equalsIgnoreCase(text, "true");
            if (!truth && !Ascii.equalsIgnoreCase(text, "false")) {
                throw new WrongType();
            }
            return truth;
        };
    }

    /** Null when the text is no number, or one past the limits. */
    static @Nullable BigDecimal number(String text) {
        if (text.length() > Limits.FILTER_NUMBER_LENGTH || !NUMERIC.matchesAllOf(text)) {
            return null;
        }
        try {
            return new BigDecimal(text);
        } catch (NumberFormatException e) {
            return null;
        }
    }
}
