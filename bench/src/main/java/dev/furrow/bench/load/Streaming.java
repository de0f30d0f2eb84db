package dev.furrow.bench.load;

import dev.furrow.bench.driver.Row;
import java.util.List;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/** Throughput and latency: one unbroken stream of sends, cut into windows. */
final class Streaming {
    private final Rig rig;
    private final boolean timed;
    private final Recorder latencies = new Recorder(3);

    private Streaming(Rig rig) {
        this.rig = rig;
        timed = rig.row().kind == Row.Kind.LATENCY;
    }

    static void run(Rig rig) throws Exception {
        Streaming streaming = new Streaming(rig);
        rig.audited(streaming::withTiming, streaming::measure);
    }

    private Consumer<byte[]> withTiming(Consumer<byte[]> handler) {
        return timed
                ? handler.andThen(body -> latencies.recordValue(System.nanoTime() - Bodies.dueNanos(body)))
                : handler;
    }

    private void measure(Ledger ledger) throws Exception {
        rig.warmUp(ledger);
        Pump pump = rig.pump();
        Plan plan = rig.plan();
        List<ProcessHandle> servers = rig.servers().all();
        long most = plan.windowMessages(rig.row());
        // The lead-in fills the buffers, so that the first window starts as the others do.
        pump.run(plan.windowNanos() / 10, most / 10);
        for (int run = 0; run < plan.runs(); run++) {
            latencies.reset();
            Usage start = Usage.now(servers);
            long confirmed = pump.confirmed();
            long received = ledger.received();
            pump.run(plan.windowNanos(), most);
            long messages = pump.confirmed() - confirmed;
            if (rig.row().consumers > 0) {
                messages = Math.min(messages, ledger.received() - received);
            }
            report(start, Usage.now(servers), messages);
        }
    }

    private void report(Usage start, Usage end, long messages) {
        Outcome outcome = rig.outcome();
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
}
