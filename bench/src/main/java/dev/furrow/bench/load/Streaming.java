package dev.furrow.bench.load;

import dev.furrow.bench.driver.Row;
import java.io.File;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/** Throughput and latency: one unbroken stream of sends, cut into windows. */
public final class Streaming {
    private final Rig rig;
    private final boolean timed;
    private final List<ProcessHandle> servers;
    private final Recorder latencies = new Recorder(Waits.PATIENCE_NANOS * 10, 2);

    public Streaming(Rig rig) {
        this.rig = rig;
        servers = rig.servers().all();
        timed = rig.row().kind == Row.Kind.LATENCY;
    }

    public static void run(Rig rig) throws Exception {
        Streaming streaming = new Streaming(rig);
        streaming.audited(streaming::measure);
    }

    /** Runs {@code sending} beside consumers that, in a row about latency, time each message. */
    public void audited(Rig.Sending sending) throws Exception {
        rig.audited(new BitSet(), this::withTiming, sending);
    }

    /** Measures one run, which ends early after {@code most} messages or unless it {@code goesOn}. */
    public void window(Ledger ledger, long most, BooleanSupplier goesOn) throws Exception {
        window(rig.plan().windowNanos(), most, goesOn, ledger, rig.outcome());
    }

    private void window(long nanos, long most, BooleanSupplier goesOn, Ledger ledger, Outcome outcome)
            throws Exception {
        Pump pump = rig.pump();
        latencies.reset();
        Usage start = Usage.now(servers);
        long confirmed = pump.confirmed();
        long received = ledger.received();
        pump.restartSchedule();
        pump.run(nanos, most, goesOn);
        long messages = pump.confirmed() - confirmed;
        if (rig.row().consumers > 0) {
            messages = Math.min(messages, ledger.received() - received);
        }
        report(start, Usage.now(servers), messages, outcome);
    }

    private Consumer<byte[]> withTiming(Consumer<byte[]> handler) {
        return timed
                ? handler.andThen(body -> latencies.recordValue(System.nanoTime() - Bodies.dueNanos(body)))
                : handler;
    }

    private void measure(Ledger ledger) throws Exception {
        rig.warmUp(ledger);
        Plan plan = rig.plan();
        long most = plan.windowMessages(rig.row());
        // The lead-in fills the buffers and loads the code that reports, so the first window starts as the others do.
        window(plan.windowNanos() / 10, most / 10, Pump.TO_THE_END, ledger, new Outcome());
        for (int run = 0; run < plan.runs(); run++) {
            window(ledger, most, Pump.TO_THE_END);
        }
        if (!timed && rig.row().replicas > 1) {
            rig.driver().replicaLagBytes().ifPresent(bytes -> rig.outcome().add(Measure.BEHIND, bytes / 1e6));
        }
        if (rig.row().recycles) {
            rig.outcome().add(Measure.KEPT, logBytes(rig.servers().data().toFile()) / 1e6 / rig.row().replicas);
        }
    }

    private void report(Usage start, Usage end, long messages, Outcome outcome) {
        outcome.add(timed ? Measure.HELD : Measure.RATE, end.rateSince(start, messages));
        if (messages == 0) {
            outcome.notes.add("nothing got through in one window");
            return;
        }
        end.reportCpuSince(start, messages, outcome);
        if (timed) {
            Histogram window = latencies.getIntervalHistogram();
            outcome.add(Measure.P50, window.getValueAtPercentile(50) / 1e6);
            outcome.add(Measure.P99, window.getValueAtPercentile(99) / 1e6);
        }
    }

    /** Both systems name their segments so. Unlike Path, File takes one that has just been deleted for empty. */
    private static long logBytes(File file) {
        File[] children = file.listFiles();
        if (children == null) {
            return file.getName().endsWith(".log") ? file.length() : 0;
        }
        return Arrays.stream(children).mapToLong(Streaming::logBytes).sum();
    }
}
