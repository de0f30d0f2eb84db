package dev.furrow.client.consume;

/**
 * How many messages a listener should have at hand, going by its handlers' recent speed: one for each handler, and
 * behind them a short stretch of work to bridge a round trip. One thread at a time records; any may read.
 */
final class Pace {
    private static final double AHEAD_NANOS = 80e6;
    private static final int AHEAD_MAX = 1 << 17;

    private final int concurrency;
    private double handled;
    private double busyNanos;
    private volatile int ahead;

    Pace(int concurrency) {
        this.concurrency = concurrency;
        restart();
    }

    /** As if the handlers had been busy and finished nothing, so that credit at most doubles with each round trip. */
    void restart() {
        handled = 0;
        ahead = 0;
        busyNanos = AHEAD_NANOS * concurrency;
    }

    void record(int messages, long nanos) {
        handled += messages;
        busyNanos += (double) nanos;
        double work = AHEAD_NANOS * concurrency;
        if (busyNanos > 2 * work) {
            handled *= 2 * work / busyNanos;
            busyNanos = 2 * work;
        }
        ahead = (int) Math.min(AHEAD_MAX, work * handled / busyNanos);
    }

    int concurrency() {
        return concurrency;
    }

    /** How many messages should wait behind the running handlers. */
    int ahead() {
        return ahead;
    }
}
