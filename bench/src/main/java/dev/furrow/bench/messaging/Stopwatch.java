package dev.furrow.bench.messaging;

import dev.furrow.bench.load.Measure;
import dev.furrow.bench.load.Outcome;

/** Times a feature's steps: first many with one message each, and then one with a bulk of them. */
final class Stopwatch {
    interface Step {
        void run(int count) throws Exception;
    }

    interface Timed {
        void run() throws Exception;
    }

    private final int singles;
    private final int bulk;
    private final Outcome figures;
    private final Outcome singleMillis = new Outcome();
    private boolean inBulk;

    Stopwatch(int singles, int bulk, Outcome figures) {
        this.singles = singles;
        this.bulk = bulk;
        this.figures = figures;
    }

    void repeat(Step step) throws Exception {
        for (int i = 0; i < singles; i++) {
            step.run(1);
        }
        singleMillis.figures.forEach((measure, millis) -> figures.add(measure, Outcome.median(millis)));
        inBulk = true;
        step.run(bulk);
    }

    /** Marks the part of a step that counts. */
    void time(Measure ofOne, Measure ofBulk, Timed part) throws Exception {
        long start = System.nanoTime();
        part.run();
        long nanos = System.nanoTime() - start;
        if (inBulk) {
            figures.add(ofBulk, bulk * 1e9 / nanos);
        } else {
            singleMillis.add(ofOne, nanos / 1e6);
        }
    }
}
