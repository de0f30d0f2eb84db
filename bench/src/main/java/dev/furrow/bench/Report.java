package dev.furrow.bench;

import static dev.furrow.bench.load.Outcome.median;

import dev.furrow.bench.driver.Table;
import dev.furrow.bench.load.Audit;
import dev.furrow.bench.load.Measure;
import dev.furrow.bench.load.Outcome;
import dev.furrow.bench.load.Plan;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The results of one {@link Table} in Markdown, and below them whatever a reader must know to trust them. */
final class Report {
    private record Column(String title, BiFunction<Result, Measure, String> cell) {}

    private final Table table;
    private final List<Result> results;

    private Report(Table table, List<Result> results) {
        this.table = table;
        this.results = results;
    }

    /** There must be at least one result, and all of one table. */
    static String of(List<Result> results, Set<Measure> measures) {
        Report report = new Report(results.get(0).row().table, results);
        return report.grid(measures) + "\n" + report.footnotes();
    }

    /** The main figure and any trouble, in one line. */
    static String summary(Outcome outcome) {
        List<String> parts = new ArrayList<>(remarks(outcome));
        outcome.figures.entrySet().stream()
                .min(Map.Entry.comparingByKey())
                .ifPresent(figure -> parts.add(0, figure.getKey().label + ": " + figure(figure.getValue())));
        return String.join("; ", parts);
    }

    /** Rounds down, so that a goal that is missed never looks reached. */
    static String times(double lead) {
        return BigDecimal.valueOf(lead).setScale(lead < 10 ? 2 : 1, RoundingMode.DOWN) + "x";
    }

    private String grid(Set<Measure> measures) {
        List<Column> columns = columns();
        StringBuilder text = new StringBuilder("| Workload | Measure |");
        columns.forEach(column -> text.append(' ').append(column.title).append(" |"));
        text.append("\n|---|---|").append("--:|".repeat(columns.size())).append('\n');
        for (Result result : results) {
            String name = "`" + result.row() + "`";
            for (Measure measure : measures) {
                if (result.outcomes().values().stream().anyMatch(outcome -> outcome.figures.containsKey(measure))) {
                    text.append("| " + name + " | " + measure.label + " |");
                    columns.forEach(column -> text.append(" " + column.cell.apply(result, measure) + " |"));
                    text.append('\n');
                    name = "";
                }
            }
        }
        return text.toString();
    }

    private List<Column> columns() {
        List<Column> columns =
                new ArrayList<>(systems(system -> system.startOptions().isEmpty()));
        if (table == Table.PEERS) {
            columns.add(new Column("Furrow's lead", Report::ratio));
            columns.add(new Column("Goal", Report::verdict));
        } else if (table == Table.STRAIN) {
            columns.add(new Column("Without the strain", (result, measure) -> figure(result.baseline(), measure)));
            columns.add(new Column("Ratio", Report::ratio));
            columns.add(new Column("Goal", Report::verdict));
        }
        columns.addAll(systems(system -> !system.startOptions().isEmpty()));
        return columns;
    }

    private List<Column> systems(Predicate<Contender> wanted) {
        return Arrays.stream(Contender.values())
                .filter(wanted)
                .filter(system ->
                        results.stream().anyMatch(result -> result.outcomes().containsKey(system)))
                .map(system -> new Column(
                        table == Table.MACHINE ? "This machine" : system.title,
                        (result, measure) -> figure(result.outcomes().get(system), measure)))
                .toList();
    }

    private static String figure(@Nullable Outcome outcome, Measure measure) {
        if (outcome != null && !outcome.sound()) {
            return "failed";
        }
        List<Double> values = outcome == null ? null : outcome.figures.get(measure);
        return values == null ? "-" : figure(values);
    }

    private static String figure(List<Double> values) {
        String spread = " (" + number(Collections.min(values)) + "-" + number(Collections.max(values)) + ")";
        return number(median(values)) + (values.size() > 1 ? spread : "");
    }

    private static String ratio(Result result, Measure measure) {
        OptionalDouble lead = result.lead(measure);
        if (lead.isEmpty()) {
            return "";
        }
        return result.baseline() == null ? times(lead.getAsDouble()) : percent(lead.getAsDouble(), measure);
    }

    private static String verdict(Result result, Measure measure) {
        Goal goal = Goal.of(result.row());
        if (!goal.measures().contains(measure)) {
            return "";
        }
        String bound = goal.baseline() == null
                ? Math.round(goal.lead()) + "x"
                : (measure.better == Measure.Better.HIGHER ? "≥ " : "≤ ") + percent(goal.lead(), measure);
        OptionalDouble lead = result.lead(measure);
        return lead.isEmpty() ? bound : bound + (goal.isMetBy(lead.getAsDouble()) ? ", met" : ", **missed**");
    }

    /** Furrow's figure as a share of its baseline's, rounded against Furrow. */
    private static String percent(double lead, Measure measure) {
        boolean higher = measure.better == Measure.Better.HIGHER;
        BigDecimal share = BigDecimal.valueOf(100 * (higher ? lead : 1 / lead)).round(MathContext.DECIMAL32);
        return share.setScale(0, higher ? RoundingMode.DOWN : RoundingMode.UP) + "%";
    }

    private String footnotes() {
        String machines = results.stream().map(Result::machine).distinct().collect(Collectors.joining("; and on "));
        boolean once = results.stream()
                .flatMap(result ->
                        Stream.concat(result.outcomes().values().stream(), Stream.ofNullable(result.baseline())))
                .allMatch(outcome -> outcome.sound() && outcome.audit.duplicated() == 0);
        String remarks = results.stream()
                .flatMap(result -> remarks(result).stream().map(remark -> "\n- `" + result.row() + "`" + remark))
                .collect(Collectors.joining());
        return "Measured on " + machines + "."
                + (once && table != Table.MACHINE ? " Every confirmed message arrived exactly once." : "")
                + (remarks.isEmpty() ? "" : "\n" + remarks);
    }

    private static List<String> remarks(Result result) {
        List<String> remarks = new ArrayList<>();
        if (!result.plan().equals(Plan.full(result.row()))) {
            remarks.add(": " + result.plan().describe());
        }
        for (Contender system : Contender.values()) {
            Outcome outcome = result.outcomes().get(system);
            if (outcome != null) {
                remarks(outcome).forEach(remark -> remarks.add(", " + system.title + ": " + remark));
            } else if (system.isPeer() && system.canRun(result.row())) {
                remarks.add(", " + system.title + ": not run");
            }
        }
        if (result.baseline() != null) {
            remarks(result.baseline()).forEach(remark -> remarks.add(", without the strain: " + remark));
        }
        return remarks;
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
