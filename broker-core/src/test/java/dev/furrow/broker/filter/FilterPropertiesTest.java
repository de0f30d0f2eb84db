package dev.furrow.broker.filter;

import static dev.furrow.broker.filter.Messages.passes;
import static dev.furrow.broker.filter.Messages.where;
import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.api.ApiException;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class FilterPropertiesTest {
    private static final double UNKNOWN = 0.5;

    /** SQL and its reference meaning: 0, UNKNOWN or 1, or NaN, which min and max spread, for a rejection. */
    record Sample(String sql, int binding, ToDoubleFunction<Map<String, String>> truth) {
        String within(int outer) {
            return binding < outer ? "(" + sql + ")" : sql;
        }

        Sample or(Sample other) {
            return new Sample(
                    sql + " OR " + other.sql, 0, h -> Math.max(truth.applyAsDouble(h), other.truth.applyAsDouble(h)));
        }

        Sample and(Sample other) {
            return new Sample(
                    within(1) + " and " + other.within(1),
                    1,
                    h -> Math.min(truth.applyAsDouble(h), other.truth.applyAsDouble(h)));
        }

        Sample not() {
            return new Sample("NOT " + within(2), 2, h -> 1 - truth.applyAsDouble(h));
        }
    }

    @Property(seed = "1", tries = 1000)
    void agreesWithTheReference(@ForAll("samples") Sample sample, @ForAll("headers") Map<String, String> headers) {
        double truth = sample.truth().applyAsDouble(headers);
        assertThat(passes(where(sample.sql()), null, null, headers)).isEqualTo(truth == 1);
        assertThat(passes(where(sample.not().sql()), null, null, headers)).isEqualTo(truth == 0);
    }

    @Property(seed = "2", tries = 2000)
    void likeAgreesWithARegex(@ForAll("patterns") String pattern, @ForAll("texts") String text) {
        assertThat(passes(where("KEYS LIKE '" + pattern + "'"), text, null, Map.of()))
                .isEqualTo(like(text, pattern));
    }

    @Property(seed = "3", tries = 3000)
    void damagedSqlWorksOrIsRefusedInOneLine(
            @ForAll("damaged") String sql, @ForAll("headers") Map<String, String> headers) {
        MessageFilter filter;
        try {
            filter = where(sql);
        } catch (ApiException e) {
            assertThat(e.getMessage()).matches("bad filter at line \\d+, column \\d+: .+");
            return;
        }
        assertThat(passes(filter, null, null, headers)).isEqualTo(passes(where(sql + "\n"), null, null, headers));
    }

    @Provide
    Arbitrary<String> damaged() {
        Arbitrary<String> noise = Arbitraries.oneOf(
                Arbitraries.strings().ofMaxLength(3),
                Arbitraries.of(
                        "(", ")", "'", "\"", "-", ",", "\n", "=", "e99", " NULL ", " NOT ", " TRUE ", " ESCAPE 'a'"));
        return Combinators.combine(
                        samples(),
                        Arbitraries.integers().between(0, 999),
                        Arbitraries.integers().between(0, 6),
                        noise)
                .as((sample, place, cut, text) -> {
                    int at = place % sample.sql().length();
                    return new StringBuilder(sample.sql())
                            .replace(at, at + cut, text)
                            .toString();
                });
    }

    @Provide
    Arbitrary<Sample> samples() {
        return Arbitraries.recursive(
                FilterPropertiesTest::leaves,
                inner -> Arbitraries.oneOf(
                        inner.map(Sample::not),
                        Combinators.combine(inner, inner).as(Sample::and),
                        Combinators.combine(inner, inner).as(Sample::or)),
                0,
                3);
    }

    @Provide
    Arbitrary<Map<String, String>> headers() {
        return Arbitraries.maps(
                        Arbitraries.of("a", "b", "c"), Arbitraries.of("-1", "0", "0.0", "1", "1.5", "2", "1e1", "ab"))
                .ofMaxSize(3);
    }

    @Provide
    Arbitrary<String> patterns() {
        return Arbitraries.strings().withChars("ab%_").ofMaxLength(6);
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.of("a", "b", "😀").list().ofMaxSize(6).map(parts -> String.join("", parts));
    }

    private static Arbitrary<Sample> leaves() {
        return Combinators.combine(
                        Arbitraries.of("a", "b", "c"),
                        Arbitraries.integers().between(-1, 2),
                        Arbitraries.integers().between(0, 10))
                .as((name, n, kind) -> switch (kind) {
                    case 0 -> numeric(name, " = ", n, (a, b) -> a - b == 0);
                    case 1 -> numeric(name, " <> ", n, (a, b) -> a - b != 0);
                    case 2 -> numeric(name, " < ", n, (a, b) -> a < b);
                    case 3 -> numeric(name, " >= ", n, (a, b) -> a >= b);
                    case 4 -> numeric(name, " BETWEEN -1 AND ", n, (a, b) -> a >= -1 && a <= b);
                    case 5 -> textual(name, " = '" + n + "'", UNKNOWN, v -> v.equals(n.toString()));
                    case 6 -> textual(name, " NOT IN ('ab', '1')", UNKNOWN, v -> !v.equals("ab") && !v.equals("1"));
                    case 7 -> textual(name, " LIKE '%" + n + "_%'", UNKNOWN, v -> like(v, "%" + n + "_%"));
                    case 8 -> textual(name, " NOT CONTAINS '1'", 0, v -> !v.contains("1"));
                    case 9 -> textual(name, " STARTSWITH '1'", 0, v -> v.startsWith("1"));
                    default -> textual(name, " IS NULL", 1, v -> false);
                });
    }

    private static Sample numeric(String name, String operator, int n, BiPredicate<Double, Integer> test) {
        Sample sample = textual(name, operator + n, UNKNOWN, v -> test.test(Double.valueOf(v), n));
        return new Sample(
                sample.sql(),
                3,
                h -> "ab".equals(h.get(name)) ? Double.NaN : sample.truth().applyAsDouble(h));
    }

    private static Sample textual(String name, String rest, double onNull, Predicate<String> test) {
        return new Sample(name + rest, 3, h -> {
            if (!h.containsKey(name)) {
                return onNull;
            }
            return test.test(h.get(name)) ? 1 : 0;
        });
    }

    private static boolean like(String text, String pattern) {
        return text.matches(pattern.replace("_", ".").replace("%", ".*"));
    }
}
