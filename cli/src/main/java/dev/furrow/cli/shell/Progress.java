package dev.furrow.cli.shell;

import java.util.Locale;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.LongSupplier;

/** A count and its rate, redrawn each second, if stderr is a terminal that nothing else writes to. */
public final class Progress implements AutoCloseable {
    private static final long PERIOD_MILLIS = 1000;

    private final Timer timer = new Timer("furrow-progress", true);
    private final String verb;
    private final String noun;
    private final LongSupplier count;
    private long shown;
    private boolean closed;

    /** @param printsData whether the command writes to stdout meanwhile */
    public Progress(String verb, LongSupplier count, boolean printsData) {
        this(verb, "message", count, printsData);
    }

    public Progress(String verb, String noun, LongSupplier count, boolean printsData) {
        this.noun = noun;
        this.verb = verb;
        this.count = count;
        if (Terminal.stderrIsTerminal() && !(printsData && Terminal.stdoutIsTerminal())) {
            TimerTask redraw = new TimerTask() {
                @Override
                public void run() {
                    draw();
                }
            };
            timer.scheduleAtFixedRate(redraw, PERIOD_MILLIS, PERIOD_MILLIS);
        }
    }

    private synchronized void draw() {
        long now = count.getAsLong();
        if (!closed && now > 0) {
            Terminal.status(String.format(Locale.ROOT, "%s %s, %,d/s", verb, Terminal.count(now, noun), now - shown));
            shown = now;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        timer.cancel();
        if (shown > 0) {
            Terminal.status("");
        }
    }
}
