package dev.furrow.bench.load;

import dev.furrow.bench.driver.Driver;
import dev.furrow.bench.driver.Row;
import java.util.BitSet;

/** A prefilled topic, read in one {@link Pass} after another. */
final class Draining {
    private static final long FIRST_FILL = 2000;
    private static final int MOST_GROWTH = 10;

    private final Rig rig;
    private final Row row;
    private final double idealRate;
    private int passes;

    private Draining(Rig rig) {
        this.rig = rig;
        row = rig.row();
        idealRate = row.consumers * 1e9 / SlowWork.NANOS;
    }

    static void run(Rig rig) throws Exception {
        new Draining(rig).measure();
    }

    private void measure() throws Exception {
        Pump pump = rig.pump();
        long warmedNanos = 0;
        pump.fill(wanted(0));
        while (warmedNanos < rig.plan().warmupNanos()) {
            long start = System.nanoTime();
            double rate = pass(new Outcome());
            warmedNanos += System.nanoTime() - start;
            pump.fill(Math.max(0, wanted(rate) - pump.sent()));
        }
        for (int run = 0; run < rig.plan().runs(); run++) {
            pass(rig.outcome());
        }
    }

    /** How many messages the topic should hold. A shared queue grows until a pass lasts for one window. */
    private long wanted(double lastRate) {
        long most = rig.plan().prefillMessages(row);
        double seconds = rig.plan().windowMillis() / 1e3;
        return switch (row.kind) {
            case SLOW_HANDLERS -> (long) (idealRate * seconds);
            case SHARED -> {
                long grown = Math.min((long) (lastRate * seconds), rig.pump().sent() * MOST_GROWTH);
                yield Math.min(most, Math.max(FIRST_FILL, grown));
            }
            default -> most;
        };
    }

    /** Reports to {@code figures}, and returns the rate. */
    private double pass(Outcome figures) throws Exception {
        SlowWork work = new SlowWork();
        boolean slow = row.kind == Row.Kind.SLOW_HANDLERS;
        Pass pass = Pass.over(rig, new BitSet(), handlers -> {
            Driver.Consumers consumers = rig.driver()
                    .consume("bench-" + passes++, row.consumers, slow ? () -> work.handler(handlers.get()) : handlers);
            work.begin();
            return consumers;
        });
        double rate = pass.rate();
        if (row.kind == Row.Kind.BACKLOG) {
            figures.add(Measure.READ, rate * row.bodyBytes / 1e6);
        } else {
            figures.add(Measure.RATE, rate);
        }
        if (slow) {
            figures.add(Measure.OF_IDEAL, 100 * rate / idealRate);
            figures.add(Measure.HANDLER, work.meanNanos() / 1e6);
        }
        pass.reportCpu(figures);
        return rate;
    }
}
