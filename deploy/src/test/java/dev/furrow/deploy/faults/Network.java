package dev.furrow.deploy.faults;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;

/**
 * Relays the connections between brokers, and stalls their bytes in chosen directions. It needs no root: the members
 * are all at {@code localhost}, and each broker's JVM has a hosts file in which that is {@link #hostFor an address of its
 * own}. So the address at which a connection arrives tells who made it, and its port tells for whom it is.
 */
final class Network implements AutoCloseable {
    /** From one broker to another, by their numbers, on connections that either has opened. */
    record Direction(int from, int to) {
        Direction reversed() {
            return new Direction(to, from);
        }
    }

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Closeable> open = ConcurrentHashMap.newKeySet();
    private final Set<Integer> usedPorts = ConcurrentHashMap.newKeySet();
    // Guarded by this.
    private final Set<Direction> cut = new HashSet<>();
    private final Set<Socket> stalled = new HashSet<>();

    static String hostFor(int broker) {
        return "127.0.1." + broker;
    }

    /** Carries the connections that {@code direction.from()} makes to a port of {@code direction.to()}. */
    void relay(Direction direction, int port) throws IOException {
        ServerSocket listener = new ServerSocket(port, 50, InetAddress.getByName(hostFor(direction.from)));
        open.add(listener);
        threads.execute(() -> {
            try {
                while (true) {
                    Socket caller = listener.accept();
                    threads.execute(() -> connect(caller, direction, port));
                }
            } catch (IOException | RejectedExecutionException closed) {
                close(listener);
            }
        });
    }

    /** The ports that brokers have reached each other on. */
    Set<Integer> usedPorts() {
        return usedPorts;
    }

    synchronized void cut(Collection<Direction> directions) {
        cut.addAll(directions);
    }

    synchronized boolean isStalling() {
        return !stalled.isEmpty();
    }

    /** What was stalled arrives late or, with {@code reset}, is lost together with its connection. */
    synchronized void heal(boolean reset) {
        if (reset) {
            stalled.forEach(this::close);
        }
        stalled.clear();
        cut.clear();
        notifyAll();
    }

    private void connect(Socket caller, Direction direction, int port) {
        try {
            Socket callee = new Socket(InetAddress.getLoopbackAddress(), port);
            usedPorts.add(port);
            open.addAll(List.of(caller, callee));
            threads.execute(() -> pump(callee, caller, direction.reversed()));
            pump(caller, callee, direction);
        } catch (IOException | RejectedExecutionException down) {
            close(caller);
        }
    }

    private void pump(Socket source, Socket sink, Direction direction) {
        byte[] buffer = new byte[64 << 10];
        try {
            sink.setTcpNoDelay(true);
            for (int length = 0; length >= 0; ) {
                sink.getOutputStream().write(buffer, 0, length);
                length = source.getInputStream().read(buffer);
                awaitPassage(direction, sink); // The end of a stream waits too.
            }
        } catch (IOException | InterruptedException e) {
            // Either side has gone.
        } finally {
            close(source);
            close(sink);
        }
    }

    private synchronized void awaitPassage(Direction direction, Socket sink) throws InterruptedException {
        while (cut.contains(direction)) {
            stalled.add(sink);
            wait();
        }
    }

    private void close(Closeable socket) {
        open.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        open.forEach(this::close);
    }
}
