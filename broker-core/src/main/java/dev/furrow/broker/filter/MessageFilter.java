package dev.furrow.broker.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.api.Limits;
import dev.furrow.batch.Batch;
import dev.furrow.batch.BatchCursor;
import java.util.List;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Tags and SQL that a message must both pass. It is immutable, and equal to any with the same tags and SQL text. */
public final class MessageFilter {
    static final MessageFilter ALL = new MessageFilter(TagSet.of(List.of()), null);

    private final TagSet tags;
    private final @Nullable Condition condition;

    private MessageFilter(TagSet tags, @Nullable Condition condition) {
        this.tags = tags;
        this.condition = condition;
    }

    /**
     * Empty tags or a "*" pass every tag, and blank SQL passes everything.
     *
     * @throws dev.furrow.api.ApiException with INVALID_REQUEST and the place of the mistake, or with TOO_LARGE
     */
    public static MessageFilter compile(List<String> tags, String sql) {
        Limits.checkBytes("the filter's SQL", sql.getBytes(UTF_8).length, Limits.FILTER_BYTES);
        MessageFilter filter = new MessageFilter(TagSet.of(tags), sql.isBlank() ? null : SqlCompiler.compile(sql));
        return filter.passesAll() ? ALL : filter;
    }

    public boolean passesAll() {
        return tags.passesAll() && condition == null;
    }

    /** False when {@link Batch#directoryCursor} is enough for {@link #select}. */
    public boolean needsHeaders() {
        return condition != null && condition.needsHeaders();
    }

    /** Moves over the cursor's next {@code count} messages, and gives the place among them of each that passes. */
    public void select(BatchCursor cursor, int count, IntConsumer passed) {
        int first = cursor.index() + 1;
        tags.select(cursor, first + count, () -> {
            if (condition == null || condition.test(cursor)) {
                passed.accept(cursor.index() - first);
            }
        });
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof MessageFilter that && tags.equals(that.tags) && sql().equals(that.sql());
    }

    @Override
    public int hashCode() {
        return Objects.hash(tags, sql());
    }

    private String sql() {
        return condition == null ? "" : condition.sql();
    }
}
