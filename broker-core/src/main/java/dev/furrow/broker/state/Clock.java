package dev.furrow.broker.state;

/** The only source of time for a broker's decisions. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long millis() {
            return System.currentTimeMillis();
        }

        @Override
        public long nanos() {
            return System.nanoTime();
        }
    };

    /** Since the epoch, for stamping entries. It may step either way. */
    long millis();

    /** Monotonic, for timeouts. */
    long nanos();
}
