package dev.furrow.bench.load;

import dev.furrow.bench.driver.Driver;
import dev.furrow.bench.driver.Row;
import dev.furrow.bench.driver.Servers;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** A running system, and what a workload needs to load it. */
record Rig(Row row, Plan plan, Servers servers, Driver driver, Bodies bodies, Pump pump, Outcome outcome) {
    /** The part of a workload during which messages are sent. */
    interface Sending {
        void run(Ledger ledger) throws Exception;
    }

    /**
     * Runs {@code sending} beside the row's consumers, or reads its messages back afterwards if the row has none, and
     * audits them.
     */
    void audited(UnaryOperator<Consumer<byte[]>> wrapHandler, Sending sending) throws Exception {
        Ledger ledger = new Ledger(bodies);
        if (row.consumers == 0) {
            sending.run(ledger);
        }
        try (Driver.Consumers unused =
                driver.consume("bench", Math.max(1, row.consumers), () -> wrapHandler.apply(ledger.handler()))) {
            if (row.consumers > 0) {
                sending.run(ledger);
            }
            pump.settle();
            Waits.untilAllArrived(ledger::received, pump.confirmed());
        }
        pump.audit(ledger, outcome);
    }

    /**
     * Sends for the whole warm-up without storing more than its share of the disk. Each second runs flat out until it
     * has used its part and then rests, so that the code which gets compiled is that of full load.
     */
    void warmUp(Ledger ledger) throws Exception {
        long start = System.nanoTime();
        long slices = Math.max(1, plan.warmupMillis() / 1000);
        for (long slice = 1; slice <= slices; slice++) {
            long end = start + plan.warmupNanos() * slice / slices;
            pump.run(end - System.nanoTime(), plan.warmupMessages(row) * slice / slices - pump.sent());
            Waits.until(end);
        }
        pump.settle();
        if (row.consumers > 0 && !Waits.untilReached(ledger::received, pump.confirmed())) {
            pump.audit(ledger, outcome);
            throw new IllegalStateException("the messages of the warm-up did not all arrive");
        }
    }
}
