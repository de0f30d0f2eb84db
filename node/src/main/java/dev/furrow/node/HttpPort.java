package dev.furrow.node;

import static java.net.HttpURLConnection.HTTP_BAD_METHOD;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Transport;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Serves {@code /metrics} and {@code /health}. A request beyond the threads' capacity has its connection closed. */
final class HttpPort implements Closeable {
    private static final int THREADS_MAX = 32;
    private static final String TEXT = "text/plain; charset=utf-8";
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    private final HttpServer server;
    private final Address address;
    private final Supplier<String> metrics;
    private final Health health;
    private final ExecutorService threads = new ThreadPoolExecutor(
            0,
            THREADS_MAX,
            1,
            TimeUnit.MINUTES,
            new SynchronousQueue<>(),
            new ThreadFactoryBuilder()
                    .setNameFormat("furrow-http-%d")
                    .setDaemon(true)
                    .build());

    HttpPort(Address bind, Supplier<String> metrics, Health health) throws IOException {
        this.metrics = metrics;
        this.health = health;
        try {
            server = HttpServer.create(new InetSocketAddress(bind.host(), bind.port()), 0);
        } catch (IOException e) {
            throw Transport.cannotListen(bind, e);
        }
        address = new Address(bind.host(), server.getAddress().getPort());
        server.setExecutor(threads);
        server.createContext("/", this::serve);
        server.start();
    }

    Address address() {
        return address;
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (!exchange.getRequestMethod().equals("GET")
                    && !exchange.getRequestMethod().equals("HEAD")) {
                exchange.getResponseHeaders().set("Allow", "GET, HEAD");
                reply(exchange, HTTP_BAD_METHOD, TEXT, "use GET\n");
                return;
            }
            switch (exchange.getRequestURI().getPath()) {
                case "/metrics" -> reply(exchange, HTTP_OK, PROMETHEUS_TEXT, metrics.get());
                case "/health" -> {
                    String problem = health.problem();
                    reply(
                            exchange,
                            problem == null ? HTTP_OK : HTTP_UNAVAILABLE,
                            TEXT,
                            problem == null ? "ok\n" : problem + "\n");
                }
                default -> reply(exchange, HTTP_NOT_FOUND, TEXT, "this port serves /metrics and /health\n");
            }
        }
    }

    private static void reply(HttpExchange exchange, int status, String type, String text) throws IOException {
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.getResponseHeaders().set("X-Content-Type-Options", "nosniff");
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.sendResponseHeaders(status, -1);
            return;
        }
        byte[] body = text.getBytes(UTF_8);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
