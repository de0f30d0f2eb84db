package dev.furrow.client;

/**
 * Wraps what a connection sends and handles with, as {@link dev.furrow.client.tracing.Tracing} does. It is asked once
 * for each of them, so a connection without one pays nothing for a message.
 */
public interface Interceptor {
    default Producer producer(Producer producer) {
        return producer;
    }

    default AtomicWrite atomic(AtomicWrite write) {
        return write;
    }

    /** The handler of a listener in {@code group}. */
    default Handler handler(String group, Handler handler) {
        return handler;
    }
}
