package dev.furrow.bench.load;

/** Loads a running system, and adds what it measures to the rig's outcome. */
public interface Workload {
    void run(Rig rig) throws Exception;
}
