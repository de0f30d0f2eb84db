package dev.furrow.bench;

import dev.furrow.bench.driver.Row;
import dev.furrow.bench.load.Outcome;
import dev.furrow.bench.load.Plan;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** The command behind bench/run. */
@Command(
        name = "bench/run",
        sortOptions = false,
        usageHelpWidth = 110,
        description = "Measures Furrow beside Kafka and RocketMQ, and prints a Markdown table.")
public final class Bench implements Callable<Integer> {
    private static final long DISK_BYTES = 30_000_000_000L;

    private final Path root = Path.of(System.getProperty("bench.root"));
    private final Path target = root.resolve("bench/target");

    @Parameters(paramLabel = "ROW", description = "Any of ${COMPLETION-CANDIDATES}. Default: the first six.")
    List<Row> rows = new ArrayList<>(EnumSet.range(Row.SMALL, Row.SHARED));

    @Option(names = "--all", description = "Run every row.")
    boolean all;

    @Option(names = "--systems", split = ",", paramLabel = "NAME", description = "Default: furrow,kafka,rocketmq.")
    List<Contender> systems = new ArrayList<>(List.of(Contender.values()));

    @Option(
            names = "--quick",
            description = "Only see that it works: 3 s of warm-up, one run of 2 s, and a hundredth of any fixed size.")
    boolean quick;

    @Option(
            names = "--warmup",
            paramLabel = "D",
            converter = Millis.class,
            description = "Default: 40s; 90s for latency-replicated, and 5s from timers on.")
    @Nullable
    Long warmupMillis;

    @Option(names = "--runs", paramLabel = "N", description = "Default: 3.")
    @Nullable
    Integer runs;

    @Option(names = "--duration", paramLabel = "D", converter = Millis.class, description = "Of a run. Default: 8s.")
    @Nullable
    Long windowMillis;

    @Option(names = "--server-jvm", paramLabel = "FLAG", description = "A flag for every server's JVM. Repeatable.")
    List<String> serverFlags = new ArrayList<>();

    @Option(names = "--load-jvm", paramLabel = "FLAG", description = "A flag for the load JVM. Repeatable.")
    List<String> loadFlags = new ArrayList<>();

    @Option(
            names = "--start-option",
            paramLabel = "OPTION",
            description = "For `furrow start`, as in --start-option=--append=channel. Repeatable.")
    List<String> startOptions = new ArrayList<>();

    @Option(names = "--results", paramLabel = "DIR", description = "For the JSON. Default: bench/target/results.")
    Path results = target.resolve("results");

    @Option(names = "--data", paramLabel = "DIR", description = "The disk to measure. Default: bench/target.")
    Path data = target;

    @Option(names = "--no-build", description = "Use what is already built.")
    boolean noBuild;

    @Option(names = "--help", usageHelp = true, description = "Show this help.")
    boolean help;

    private Bench() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .setParameterExceptionHandler((e, unused) -> complain(e, 2))
                .setExecutionExceptionHandler((e, line, parsed) -> complain(e, 1))
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if ((runs != null && runs < 1) || (windowMillis != null && windowMillis < 100)) {
            throw new ParameterException(new CommandLine(this), "--runs must be at least 1, and --duration 100ms");
        }
        for (NetworkInterface network : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            if (network.isUp() && !network.isLoopback()) {
                throw new IOException("RocketMQ would listen on " + network.getName() + "; start this with bench/run");
            }
        }
        Files.createDirectories(results);
        if (!quick && Files.getFileStore(Files.createDirectories(data)).getUsableSpace() < DISK_BYTES) {
            throw new IOException("a run needs 30 GB free in " + data + "; try --data or --quick");
        }
        List<Contender> chosen = List.copyOf(EnumSet.copyOf(systems));
        List<Result> finished = new ArrayList<>();
        for (Row row : all ? List.of(Row.values()) : rows) {
            finished.add(run(row, chosen));
        }
        System.out.println(Report.of(finished, chosen));
        boolean sound = finished.stream()
                .flatMap(result -> result.outcomes().values().stream())
                .allMatch(Outcome::sound);
        return sound ? 0 : 1;
    }

    private Result run(Row row, List<Contender> chosen) throws IOException, InterruptedException {
        String started = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        Plan plan = plan(row);
        Map<Contender, Outcome> outcomes = new EnumMap<>(Contender.class);
        for (Contender system : chosen) {
            if (system.runs(row)) {
                System.err.print(row + " on " + system.title + "... ");
                Path logs = target.resolve("logs/" + row + "-" + system);
                Path folder = Files.createTempDirectory(Files.createDirectories(data), "data-");
                Trial trial =
                        new Trial(row, system, plan, root, folder.toAbsolutePath(), logs, serverFlags, startOptions);
                Outcome outcome = LoadJvm.run(trial, loadFlags);
                System.err.println(Report.summary(outcome) + (outcome.sound() ? "" : "; the logs are in " + logs));
                outcomes.put(system, outcome);
            }
        }
        Result result = new Result(row, started, plan, setup(), outcomes);
        Path file = results.resolve(row + "-" + started.replace(":", "") + ".json");
        Trial.JSON.writeValue(file.toFile(), result);
        return result;
    }

    private Plan plan(Row row) {
        long fullWarmup = switch (row) {
            case LATENCY_REPLICATED -> 90_000;
            case KEY_ORDER, TAG_FILTER, TAG_FILTER_SMALL -> 40_000;
            default -> row.kind == Row.Kind.MESSAGING ? 5000 : 40_000;
        };
        return new Plan(
                Objects.requireNonNullElse(warmupMillis, quick ? 3000 : fullWarmup),
                Objects.requireNonNullElse(runs, quick ? 1 : 3),
                Objects.requireNonNullElse(windowMillis, quick ? 2000L : 8000L),
                quick ? 100 : 1);
    }

    private Map<String, Object> setup() {
        return new TreeMap<>(Map.of(
                "cores",
                Runtime.getRuntime().availableProcessors(),
                "java",
                Runtime.version().toString(),
                "kernel",
                System.getProperty("os.version"),
                "serverFlags",
                serverFlags,
                "loadFlags",
                loadFlags,
                "startOptions",
                startOptions));
    }

    private static int complain(Exception e, int status) {
        boolean selfExplaining = e instanceof ParameterException || e.getClass() == IOException.class;
        String hint = e instanceof ParameterException ? "; see bench/run --help" : "";
        System.err.println("error: " + (selfExplaining ? e.getMessage() : e) + hint);
        return status;
    }

    static final class Millis implements ITypeConverter<Long> {
        private static final Pattern DURATION = Pattern.compile("(\\d{1,6})(ms|s|m)");

        @Override
        public Long convert(String text) {
            Matcher matcher = DURATION.matcher(text);
            if (!matcher.matches()) {
                throw new TypeConversionException("expected a duration such as 500ms, 8s or 2m");
            }
            long count = Long.parseLong(matcher.group(1));
            return switch (matcher.group(2)) {
                case "ms" -> count;
                case "s" -> count * 1000;
                default -> count * 60_000;
            };
        }
    }
}
