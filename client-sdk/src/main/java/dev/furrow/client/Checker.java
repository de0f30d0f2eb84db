package dev.furrow.client;

/** Decides on transactions that their producer, which may be another process, has left open for 5 seconds or more. */
@FunctionalInterface
public interface Checker {
    enum Decision {
        COMMIT,
        ROLLBACK,
        /** Ask again later. */
        UNKNOWN
    }

    /** Called for one transaction at a time, on a thread of its own. Throwing counts as UNKNOWN. */
    Decision check(OpenTransaction transaction) throws Exception;
}
