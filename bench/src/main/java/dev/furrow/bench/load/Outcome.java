package dev.furrow.bench.load;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one system did on one row. The fields are its JSON form. */
public final class Outcome {
    /** One value for each run. */
    public final Map<Measure, List<Double>> figures = new EnumMap<>(Measure.class);

    public final List<String> notes = new ArrayList<>();
    public Audit audit = Audit.NONE;

    /** Why the row was not finished. */
    public @Nullable String error;

    public void add(Measure measure, double value) {
        figures.computeIfAbsent(measure, unused -> new ArrayList<>()).add(value);
    }

    public void add(Audit more) {
        audit = audit.plus(more);
    }

    public static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    /** Whether the figures count: the row finished, and all that was confirmed arrived intact. */
    public boolean sound() {
        return error == null && audit.lost() == 0 && audit.damaged() == 0;
    }
}
