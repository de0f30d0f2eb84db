package dev.furrow.bench.load;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The clock, and the CPU time that the servers and this JVM have used so far. */
record Usage(long nanos, long serverCpuNanos, long clientCpuNanos) {
    static Usage now(List<ProcessHandle> servers) {
        return new Usage(
                System.nanoTime(),
                servers.stream().mapToLong(Usage::cpuNanos).sum(),
                cpuNanos(ProcessHandle.current()));
    }

    static long residentKiB(List<ProcessHandle> servers) throws IOException {
        long sum = 0;
        for (ProcessHandle server : servers) {
            sum += Files.readAllLines(Path.of("/proc/" + server.pid() + "/status")).stream()
                    .filter(line -> line.startsWith("VmRSS:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        }
        return sum;
    }

    double rateSince(Usage start, long messages) {
        return messages * 1e9 / (nanos - start.nanos);
    }

    void reportCpuSince(Usage start, long messages, Outcome outcome) {
        // Seconds per million messages are microseconds per message.
        outcome.add(Measure.SERVER_CPU, (serverCpuNanos - start.serverCpuNanos) / 1e3 / messages);
        outcome.add(Measure.CLIENT_CPU, (clientCpuNanos - start.clientCpuNanos) / 1e3 / messages);
    }

    private static long cpuNanos(ProcessHandle process) {
        Duration used = process.info()
                .totalCpuDuration()
                .orElseThrow(() -> new IllegalStateException("the server with pid " + process.pid() + " has exited"));
        return used.toNanos();
    }
}
