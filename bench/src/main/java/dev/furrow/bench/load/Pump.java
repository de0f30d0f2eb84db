package dev.furrow.bench.load;

import dev.furrow.bench.driver.Driver;
import dev.furrow.bench.driver.Row;
import java.util.BitSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Sends numbered messages from the calling thread, round robin over the topics, and counts their outcomes. */
public final class Pump {
    /** Makes the sender that reports to these outcomes. */
    public interface Senders {
        Driver.Sender open(Driver.Outcomes outcomes) throws Exception;
    }

    /** One class for the warm-up and the windows, or the first window would have the sending loop compiled anew. */
    static final BooleanSupplier TO_THE_END = () -> true;

    private static final int SENDS_PER_CLOCK_READING = 64;
    private static final int BYTES_PER_CLOCK_READING = 1 << 20;

    private final Row row;
    private final Bodies bodies;
    private final Driver.Sender sender;
    private final int turn;
    private final Tally tally;
    private LongSupplier received = () -> 0;

    private long sent;
    private int topic;
    private int sentInTurn;
    private long dueNanos;

    Pump(Row row, Bodies bodies, Senders senders) throws Exception {
        this.row = row;
        this.bodies = bodies;
        tally = new Tally(row);
        sender = senders.open(tally);
        turn = sender.turn();
    }

    /** Sends, at the row's rate if it has one, until the time is up or {@code most} messages are sent. */
    public void run(long nanos, long most) throws Exception {
        run(nanos, most, TO_THE_END);
    }

    /** The same, and no longer than {@code goesOn}. */
    void run(long nanos, long most, BooleanSupplier goesOn) throws Exception {
        long deadline = System.nanoTime() + nanos;
        long end = sent + most;
        int step = Math.min(SENDS_PER_CLOCK_READING, row.messagesIn(BYTES_PER_CLOCK_READING));
        while (sent < end && System.nanoTime() - deadline < 0 && goesOn.getAsBoolean()) {
            if (row.rate > 0) {
                sendWhenDue();
            } else {
                sendAtOnce((int) Math.min(step, end - sent));
            }
            if (row.recycles) {
                awaitConsumer();
            }
        }
    }

    /** Tells how many messages the live consumer has. */
    void watch(LongSupplier receivedSoFar) {
        received = receivedSoFar;
    }

    /** Sends this many more messages at once, whatever the row's rate, and waits for their outcomes. */
    public void fill(long count) throws Exception {
        sendAtOnce(Math.toIntExact(count));
        settle();
    }

    /** Waits for the outcome of every send. The schedule of a paced row then starts afresh. */
    public void settle() throws Exception {
        sender.flush();
        if (!Waits.untilReached(() -> tally.confirmed.sum() + tally.failed.sum(), sent)) {
            throw new TimeoutException("sends were neither confirmed nor failed");
        }
        restartSchedule();
    }

    /** The next send is due at once, so that what this thread has done since the last is not counted as latency. */
    void restartSchedule() {
        dueNanos = 0;
    }

    public void requireAllConfirmed() {
        synchronized (tally) {
            if (tally.firstFailure != null) {
                throw new IllegalStateException("a send failed: " + tally.firstFailure, tally.firstFailure);
            }
        }
    }

    long sent() {
        return sent;
    }

    public long confirmed() {
        return tally.confirmed.sum();
    }

    /** The longest time between two confirmations since the last call. Kept only for a failover. */
    long takeLongestGapNanos() {
        synchronized (tally) {
            long gap = tally.longestGapNanos;
            tally.longestGapNanos = 0;
            tally.lastNanos = System.nanoTime();
            return gap;
        }
    }

    /** Call once sends are settled and the ledger's handlers have stopped. */
    void audit(Ledger ledger, Outcome outcome) {
        synchronized (tally) {
            outcome.add(ledger.audit(sent, tally.failedSequences));
            if (tally.firstFailure != null && outcome.notes.isEmpty()) {
                outcome.notes.add("the first failed send: " + tally.firstFailure);
            }
        }
    }

    /** Retention drops what is unread too. A rate is no higher than the consumer's, so waiting for it costs nothing. */
    private void awaitConsumer() throws TimeoutException {
        long mostUnread = row.messagesIn(row.queues * Row.RETAINED_BYTES / 2);
        if (!Waits.untilReached(received, sent - tally.failed.sum() - mostUnread)) {
            throw new TimeoutException("the consumer stopped");
        }
    }

    private void sendAtOnce(int count) throws Exception {
        for (int i = 0; i < count; i++) {
            send(0);
        }
    }

    /** A late send keeps its intended time, so a stall shows in the latency of every message that it held up. */
    private void sendWhenDue() throws Exception {
        dueNanos = dueNanos == 0 ? System.nanoTime() : dueNanos + 1_000_000_000L / row.rate;
        Waits.until(dueNanos);
        send(dueNanos);
    }

    private void send(long due) throws Exception {
        if (tally.room != null && !tally.room.tryAcquire(Waits.PATIENCE_NANOS, TimeUnit.NANOSECONDS)) {
            throw new TimeoutException("confirmations stopped");
        }
        sender.send(topic, sent, bodies.make(sent, due));
        sent++;
        if (++sentInTurn == turn) {
            sentInTurn = 0;
            topic = topic + 1 == row.topics ? 0 : topic + 1;
        }
    }

    /** The part that the client's threads write. Its plain fields are guarded by its monitor. */
    private static final class Tally implements Driver.Outcomes {
        final LongAdder confirmed = new LongAdder();
        final LongAdder failed = new LongAdder();
        final BitSet failedSequences = new BitSet();
        final @Nullable Semaphore room;
        final boolean timesGaps;

        @Nullable
        Throwable firstFailure;

        long lastNanos;
        long longestGapNanos;

        Tally(Row row) {
            room = row.inFlight > 0 ? new Semaphore(row.inFlight) : null;
            timesGaps = row.kind == Row.Kind.FAILOVER;
        }

        @Override
        public void confirmed(int count) {
            if (timesGaps) {
                timeGap();
            }
            confirmed.add(count);
            release(count);
        }

        @Override
        public synchronized void failed(long sequence, Throwable cause) {
            failedSequences.set(Math.toIntExact(sequence));
            if (firstFailure == null) {
                firstFailure = cause;
            }
            failed.increment();
            release(1);
        }

        private synchronized void timeGap() {
            long now = System.nanoTime();
            longestGapNanos = Math.max(longestGapNanos, now - lastNanos);
            lastNanos = now;
        }

        private void release(int count) {
            if (room != null) {
                room.release(count);
            }
        }
    }
}
