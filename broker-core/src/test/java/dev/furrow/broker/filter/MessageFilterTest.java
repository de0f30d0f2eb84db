package dev.furrow.broker.filter;

import static dev.furrow.broker.filter.Messages.passes;
import static dev.furrow.broker.filter.Messages.utf8;
import static dev.furrow.broker.filter.Messages.where;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.sun.management.ThreadMXBean;
import dev.furrow.api.ApiException;
import dev.furrow.batch.Batch;
import dev.furrow.batch.BatchBuilder;
import dev.furrow.batch.BatchCursor;
import dev.furrow.batch.Compression;
import dev.furrow.batch.Headers;
import dev.furrow.v1.ErrorCode;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MessageFilterTest {
    private static final Map<String, String> HEADERS = Map.of(
            "n",
            "9.5",
            "big",
            "9007199254740993",
            "huge",
            "1e999999999",
            "long",
            "9".repeat(30_000),
            "s",
            "it's 5%",
            "yes",
            "True",
            "content-type",
            "text/plain",
            "TAGS",
            "header",
            "face",
            "a😀b",
            "empty",
            "");

    /** "TRUE", "FALSE" or "UNKNOWN", or "REJECT" when the message fails whatever surrounds the condition. */
    private static String truth(String sql) {
        if (passes(where(sql), "k1", "paid", HEADERS)) {
            return "TRUE";
        }
        if (passes(where("NOT (" + sql + ")"), "k1", "paid", HEADERS)) {
            return "FALSE";
        }
        return passes(where("(" + sql + ") OR TRUE"), "k1", "paid", HEADERS) ? "UNKNOWN" : "REJECT";
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            n > 9 AND n < 10L AND n >= 9.50 AND n <= 95e-1 AND n = .95E+1 | TRUE
            0.0 = 0 AND -n < 0 AND +n = - -9.5 AND 9 < (n) AND 1. = 1    | TRUE
            big > 9007199254740992 AND big <> 9007199254740992.0         | TRUE
            huge > big AND huge = 10e999999998 AND n > 1e-999999999      | TRUE
            n BETWEEN 9.5 AND 9.5 AND n NOT BETWEEN -2 AND -1            | TRUE
            n = '9.50'                                                   | FALSE
            s = 'it''s 5%' and s <> 'IT''S 5%' And s = s                 | TRUE
            NOT s = 'x'                                                  | TRUE
            TRUE OR TRUE AND FALSE                                       | TRUE
            NOT FALSE AND FALSE                                          | FALSE
            yes AND yes = TRUE AND n > 9 = yes                           | TRUE
            TAGS IN ('new', 'paid') AND KEYS NOT IN ('k2') AND KEYS = 'k1' | TRUE
            "content-type" = 'text/plain' AND "TAGS" = 'header'          | TRUE
            tags IS NULL AND N IS NULL AND $_1 IS NULL AND empty IS NOT NULL | TRUE
            s CONTAINS ' ' AND s STARTSWITH 'it' AND s ENDSWITH '%'      | TRUE
            s NOT CONTAINS ' ' OR s NOT STARTSWITH 'it' OR s ENDSWITH 'it' | FALSE
            s LIKE 'i_%5!%' ESCAPE '!' AND face LIKE 'a_b' AND empty LIKE '%' | TRUE
            s LIKE 'it' OR s LIKE 'i!_%' ESCAPE '!' OR s NOT LIKE '%' OR s LIKE '.*' | FALSE
            gone = 'x'                                                   | UNKNOWN
            gone <> 'x'                                                  | UNKNOWN
            gone > 1                                                     | UNKNOWN
            gone NOT IN ('x')                                            | UNKNOWN
            gone NOT BETWEEN 1 AND 2                                     | UNKNOWN
            gone NOT LIKE 'x'                                            | UNKNOWN
            gone CONTAINS 'x' OR gone NOT CONTAINS 'x'                   | FALSE
            gone NOT STARTSWITH 'x' OR gone NOT ENDSWITH 'x'             | FALSE
            NULL AND FALSE                                               | FALSE
            NULL AND TRUE                                                | UNKNOWN
            NULL OR FALSE                                                | UNKNOWN
            NULL OR TRUE                                                 | TRUE
            s > 1                                                        | REJECT
            TRUE OR s = 1                                                | REJECT
            s = TRUE                                                     | REJECT
            empty = 0                                                    | REJECT
            long > 0                                                     | REJECT
            """)
    void evaluates(String sql, String expected) {
        assertThat(truth(sql)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a =                      | 4  | expected a name or a value, found the end
            a = 1 b                  | 7  | expected an operator, AND, OR or the end, found "b"
            a + 1 > 2                | 3  | expected an operator, AND, OR or the end, found "+"
            a IS NULL;               | 10 | expected AND, OR or the end, found ";"
            (a IS NULL               | 11 | expected AND, OR or ')', found the end
            a IS NULL)               | 10 | expected AND, OR or the end, found ")"
            a != 1                   | 3  | expected <> for "not equal", found "!="
            a = 'it''s               | 5  | expected a closing quote for the one here
            a = NULL                 | 5  | expected a value, found NULL: use IS NULL or IS NOT NULL
            a > 'text'               | 5  | expected a number, found text
            1 = 'text'               | 5  | expected a number, found text
            a AND 5                  | 7  | expected a condition, found a number
            a IS 5                   | 6  | expected NOT or NULL, found "5"
            a IN ('x', 1)            | 12 | expected text in single quotes, found "1"
            a IN ('x'                | 10 | expected ',' or ')', found the end
            a NOT = 1                | 7  | expected BETWEEN, IN, LIKE, CONTAINS, STARTSWITH or ENDSWITH, found "="
            a BETWEEN 1 OR 2         | 13 | expected AND, found "OR"
            a BETWEEN -1 AND -2      | 11 | expected the lower bound first
            a LIKE 'x' ESCAPE 'ab'   | 19 | expected one character, found "'ab'"
            a LIKE 'x!' ESCAPE '!'   | 8  | expected %, _ or the escape after each escape, found "'x!'"
            a LIKE '!x' ESCAPE '!'   | 8  | expected %, _ or the escape after each escape, found "'!x'"
            """)
    void namesThePlaceOfAMistake(String sql, int column, String reason) {
        assertRefused(List.of(), sql, ErrorCode.INVALID_REQUEST, "line 1, column " + column + ": " + reason);
    }

    @Test
    void readsSqlAsEditorsSaveIt() {
        assertThat(truth("\uFEFFn > 1\r\nAND yes\r\n")).isEqualTo("TRUE");
        assertRefused(List.of(), "n > 1\r\n  AND AND", ErrorCode.INVALID_REQUEST, "line 2, column 7");
    }

    @ParameterizedTest
    @ValueSource(strings = {"(", "NOT ", "-"})
    void boundsDepth(String level) {
        String close = level.equals("(") ? ")" : "";
        assertThat(passes(where(level.repeat(64) + "n > 1" + close.repeat(64)), null, null, HEADERS))
                .isTrue();
        assertRefused(List.of(), level.repeat(65) + "n > 1" + close.repeat(65), ErrorCode.TOO_LARGE, "64 levels");
        assertRefused(List.of(), level.repeat(8192 / level.length()), ErrorCode.TOO_LARGE, "64 levels");
    }

    @Test
    void chainsAreNotDepth() {
        assertThat(truth("(n<1)OR".repeat(1100) + " yes")).isEqualTo("TRUE");
        assertThat(truth("(n>1)AND".repeat(1000) + " yes")).isEqualTo("TRUE");
    }

    @Test
    void boundsSize() {
        assertThat(where("a".repeat(8192)).needsHeaders()).isTrue();
        assertRefused(List.of(), "é".repeat(4097), ErrorCode.TOO_LARGE, "8 KiB");
        assertRefused(Collections.nCopies(4097, "ab"), "", ErrorCode.TOO_LARGE, "8 KiB");
        assertRefused(List.of("t".repeat(256)), "", ErrorCode.TOO_LARGE, "255 bytes");
        assertRefused(List.of(), "a > 1e99999999999", ErrorCode.TOO_LARGE, "column 5");
        assertRefused(List.of(), "a > " + "9".repeat(401), ErrorCode.TOO_LARGE, "400 characters");
    }

    @Test
    void likeEndsOnWhatWouldStallARegex() {
        assertThat(truth("long LIKE '" + "%9".repeat(2000) + "8'")).isEqualTo("FALSE");
    }

    @Test
    void tagsCompareExactly() {
        MessageFilter filter = MessageFilter.compile(List.of(" paid || new ", "é", "z"), "");
        assertThat(List.of("paid", "new", "é", "z")).allMatch(tag -> passes(filter, null, tag, Map.of()));
        assertThat(List.of("Paid", "pai", "paid ", "", "*")).noneMatch(tag -> passes(filter, null, tag, Map.of()));
        assertThat(passes(filter, "paid", null, Map.of())).isFalse();
    }

    @Test
    void tagsAndSqlMustBothPass() {
        MessageFilter filter = MessageFilter.compile(List.of("paid"), "KEYS = 'k' OR TAGS IS NULL");
        assertThat(filter.needsHeaders()).isFalse();
        assertThat(filter.passesAll()).isFalse();
        assertThat(passes(filter, "k", "paid", Map.of())).isTrue();
        assertThat(passes(filter, "k", "new", Map.of())).isFalse();
        assertThat(passes(filter, null, "paid", Map.of())).isFalse();
    }

    @Test
    void equalsByTheSetOfTagsAndTheSqlText() {
        assertThat(MessageFilter.compile(List.of("a", "*"), " \n")).isEqualTo(MessageFilter.ALL);
        assertThat(MessageFilter.compile(List.of(""), "").passesAll()).isTrue();
        assertThat(passes(MessageFilter.ALL, null, null, Map.of())).isTrue();
        MessageFilter same = MessageFilter.compile(List.of("a", "b", "a"), "x");
        assertThat(MessageFilter.compile(List.of("b || a"), "x"))
                .isEqualTo(same)
                .hasSameHashCodeAs(same)
                .isNotEqualTo(MessageFilter.compile(List.of("a"), "x"))
                .isNotEqualTo(MessageFilter.compile(List.of("a", "b"), "y"));
    }

    @Test
    void aTagFilterNeitherAllocatesNorDecompresses() {
        int count = 60_000;
        BatchBuilder builder = new BatchBuilder(1, 0);
        for (int i = 0; i < count; i++) {
            builder.add(i, null, utf8("t" + i % 3), Headers.encode(Map.of()), new byte[16]);
        }
        Batch batch = Batch.parse(builder.build(Compression.LZ4));
        MessageFilter filter = MessageFilter.compile(List.of("t1", "u"), "");
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        // A first use loads classes and links lambdas, which allocates.
        filter.select(batch.directoryCursor(), count, new BitSet()::set);

        long before = threads.getCurrentThreadAllocatedBytes();
        BatchCursor at = batch.directoryCursor();
        BitSet passed = new BitSet(count);
        filter.select(at, count, passed::set);
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;

        assertThat(passed.cardinality()).isEqualTo(count / 3);
        assertThat(allocated).isLessThan(count);
        assertThatIllegalStateException().isThrownBy(at::message);
        assertThatIllegalStateException().isThrownBy(() -> at.header(utf8("a")));
    }

    @Test
    void aTagFilterCompilesWithoutAntlr() throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : Splitter.on(File.pathSeparator).split(System.getProperty("java.class.path"))) {
            if (!entry.contains("antlr4-runtime")) {
                path.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader loader =
                new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Method compile =
                    loader.loadClass(MessageFilter.class.getName()).getMethod("compile", List.class, String.class);
            assertThat(compile.invoke(null, List.of("a"), "")).isNotNull();
            assertThatThrownBy(() -> compile.invoke(null, List.of(), "a"))
                    .hasCauseInstanceOf(NoClassDefFoundError.class);
        }
    }

    private static void assertRefused(List<String> tags, String sql, ErrorCode code, String message) {
        assertThatExceptionOfType(ApiException.class)
                .isThrownBy(() -> MessageFilter.compile(tags, sql))
                .withMessageContaining(message)
                .satisfies(e -> assertThat(e.code()).isEqualTo(code));
    }
}
