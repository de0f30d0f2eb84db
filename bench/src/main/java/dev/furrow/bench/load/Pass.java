package dev.furrow.bench.load;

import dev.furrow.bench.driver.Driver;
import dev.furrow.bench.driver.Row;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** One new group's way through a prefilled topic, audited, and timed from the first receipt. */
public final class Pass {
    /** Starts the consumers of a new group. */
    public interface Group {
        Driver.Consumers start(Supplier<Consumer<byte[]>> handlers) throws Exception;
    }

    private final Usage start;
    private final Usage end;
    private final long stored;

    private Pass(Usage start, Usage end, long stored) {
        this.start = start;
        this.end = end;
        this.stored = stored;
    }

    /** The group must get every message except those that are {@code withheld}. */
    public static Pass over(Rig rig, BitSet withheld, Group group) throws Exception {
        Ledger ledger = new Ledger(rig.bodies(), withheld);
        long stored = rig.pump().confirmed();
        long expected = ledger.expected(stored);
        List<ProcessHandle> servers = rig.servers().all();
        FirstReceipt first = new FirstReceipt(servers);
        boolean finished;
        Usage end;
        try (Driver.Consumers consumers = group.start(() -> first.noting(ledger.handler()))) {
            LongSupplier done = rig.row().kind == Row.Kind.BACKLOG
                    ? ledger::received
                    : () -> Math.min(ledger.received(), consumers.acked());
            finished = Waits.untilReached(done, expected);
            end = Usage.now(servers);
            Waits.untilAllArrived(ledger::received, finished ? expected : 0);
        }
        rig.pump().audit(ledger, rig.outcome());
        if (!finished) {
            throw new TimeoutException("the consumers stopped before the end of the topic");
        }
        return new Pass(first.usage(), end, stored);
    }

    /** Messages of the topic a second, those that were withheld included. */
    public double rate() {
        return end.rateSince(start, stored);
    }

    public void reportCpu(Outcome figures) {
        end.reportCpuSince(start, stored, figures);
    }
}
