package dev.furrow.broker.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.ToDoubleFunction;

/** Gauges with a series for each of some things that come and go. */
final class Rows<T> {
    /** The name of the row for all that have none of their own. No group or topic can have it. */
    private static final String OTHERS = "*";

    private record Column<T>(MultiGauge gauge, ToDoubleFunction<T> value) {}

    private final MeterRegistry registry;
    private final String label;
    private final List<Column<T>> columns = new ArrayList<>();

    Rows(MeterRegistry registry, String label) {
        this.registry = registry;
        this.label = label;
    }

    Rows<T> with(String name, String description, ToDoubleFunction<T> value) {
        columns.add(
                new Column<>(MultiGauge.builder(name).description(description).register(registry), value));
        return this;
    }

    /** Replaces all series. */
    void show(Map<String, T> byName) {
        for (Column<T> column : columns) {
            List<MultiGauge.Row<?>> rows = new ArrayList<>();
            byName.forEach(
                    (name, it) -> rows.add(MultiGauge.Row.of(Tags.of(label, name), column.value.applyAsDouble(it))));
            column.gauge.register(rows, true);
        }
    }

    /** The {@code count} largest of {@code byName}, and the sum of the rest as {@link #OTHERS}. */
    static <T> Map<String, T> largest(Map<String, T> byName, int count, Comparator<T> size, BinaryOperator<T> sum) {
        Map<String, T> kept = new HashMap<>();
        byName.entrySet().stream()
                .sorted(Map.Entry.<String, T>comparingByValue(size.reversed()).thenComparing(Map.Entry::getKey))
                .forEachOrdered(it -> kept.merge(kept.size() < count ? it.getKey() : OTHERS, it.getValue(), sum));
        return kept;
    }
}
