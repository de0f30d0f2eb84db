package dev.furrow.bench.load;

import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts the clock when any handler gets its first message, so that connecting and joining a group are not timed. */
final class FirstReceipt {
    private final List<ProcessHandle> servers;
    private volatile @Nullable Usage usage;

    FirstReceipt(List<ProcessHandle> servers) {
        this.servers = servers;
    }

    Consumer<byte[]> noting(Consumer<byte[]> handler) {
        return body -> {
            if (usage == null) {
                start();
            }
            handler.accept(body);
        };
    }

    Usage usage() {
        return Objects.requireNonNull(usage, "nothing was received");
    }

    private synchronized void start() {
        if (usage == null) {
            usage = Usage.now(servers);
        }
    }
}
