package dev.furrow.bench;

import static dev.furrow.bench.load.Outcome.median;

import dev.furrow.bench.load.Audit;
import dev.furrow.bench.load.Measure;
import dev.furrow.bench.load.Outcome;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;

/** Results as a Markdown table, and below it what became of the messages. */
final class Report {
    private Report() {}

    static String of(List<Result> results, List<Contender> systems) {
        StringBuilder text = new StringBuilder("| Workload | Measure |");
        systems.forEach(system -> text.append(' ').append(system.title).append(" |"));
        text.append(" Furrow's lead |\n|---|---|")
                .append("--:|".repeat(systems.size() + 1))
                .append('\n');
        results.forEach(result -> lines(result, systems).forEach(text::append));
        text.append("\nEach figure is the median of its runs, with the lowest and the highest in brackets. ")
                .append("The lead is over the better peer; above 1, Furrow is ahead.\n\n");
        List<String> remarks = new ArrayList<>();
        for (Result result : results) {
            result.outcomes()
                    .forEach((system, outcome) -> remarks(outcome)
                            .forEach(remark ->
                                    remarks.add("- `" + result.row() + "`, " + system.title + ": " + remark)));
        }
        return text.append(remarks.isEmpty() ? "Every message arrived exactly once." : String.join("\n", remarks))
                .toString();
    }

    /** The main figure and any trouble, in one line. */
    static String summary(Outcome outcome) {
        List<String> parts = new ArrayList<>(remarks(outcome));
        outcome.figures.entrySet().stream()
                .min(Map.Entry.comparingByKey())
                .ifPresent(figure -> parts.add(0, figure.getKey().label + ": " + cell(figure.getValue())));
        return String.join("; ", parts);
    }

    private static List<String> lines(Result result, List<Contender> systems) {
        List<String> lines = new ArrayList<>();
        for (Measure measure : Measure.values()) {
            if (result.outcomes().values().stream().noneMatch(outcome -> outcome.figures.containsKey(measure))) {
                continue;
            }
            List<String> cells = new ArrayList<>();
            cells.add(lines.isEmpty() ? "`" + result.row() + "`" : "");
            cells.add(measure.label);
            systems.forEach(system -> cells.add(cell(result, system, measure)));
            cells.add(lead(result, measure));
            lines.add("| " + String.join(" | ", cells) + " |\n");
        }
        return lines;
    }

    private static String cell(Result result, Contender system, Measure measure) {
        Outcome outcome = result.outcomes().get(system);
        if (outcome == null) {
            return "-";
        }
        List<Double> values = outcome.figures.get(measure);
        return values == null || !outcome.sound() ? "failed" : cell(values);
    }

    private static String cell(List<Double> values) {
        String spread = " (" + number(Collections.min(values)) + "-" + number(Collections.max(values)) + ")";
        return number(median(values)) + (values.size() > 1 ? spread : "");
    }

    /** Empty unless every system that ran has the figure: the peer that failed might have been the better one. */
    private static String lead(Result result, Measure measure) {
        double furrow = Double.NaN;
        DoubleStream.Builder peers = DoubleStream.builder();
        for (Map.Entry<Contender, Outcome> entry : result.outcomes().entrySet()) {
            List<Double> values = entry.getValue().figures.get(measure);
            if (values == null || !entry.getValue().sound()) {
                return "";
            } else if (entry.getKey() == Contender.FURROW) {
                furrow = median(values);
            } else {
                peers.add(median(values));
            }
        }
        double ours = furrow;
        OptionalDouble lead = switch (measure.better) {
            case HIGHER -> peers.build().map(peer -> ours / peer).min();
            case LOWER -> peers.build().map(peer -> peer / ours).min();
            case NEITHER -> OptionalDouble.empty();
        };
        return Double.isFinite(lead.orElse(Double.NaN)) ? String.format(Locale.ROOT, "%.2fx", lead.getAsDouble()) : "";
    }

    private static List<String> remarks(Outcome outcome) {
        List<String> remarks = new ArrayList<>();
        if (outcome.error != null) {
            remarks.add("failed: " + outcome.error);
        }
        Audit audit = outcome.audit;
        if (audit.lost() + audit.duplicated() + audit.damaged() + audit.failed() > 0) {
            remarks.add(String.format(
                    Locale.ROOT,
                    "of %,d messages, %,d lost, %,d duplicated, %,d damaged, %,d not confirmed",
                    audit.checked(),
                    audit.lost(),
                    audit.duplicated(),
                    audit.damaged(),
                    audit.failed()));
        }
        remarks.addAll(outcome.notes);
        return remarks.stream().map(remark -> remark.replaceAll("\\s+", " ")).toList();
    }

    /** Three significant digits. */
    private static String number(double value) {
        BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
        return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
    }
}
