package dev.furrow.cli.shell;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Turns SIGTERM and SIGINT into a request to stop, so that a command winds down on its own thread. */
public final class Signals {
    private Signals() {}

    /** Completes at the first signal. From now on, the caller has to end the process in bounded time. */
    public static CompletableFuture<Void> stopRequest() {
        CompletableFuture<Void> stop = new CompletableFuture<>();
        Runnable request = () -> stop.complete(null);
        // A shutdown hook could not choose the exit status. Reflection, because javac warns of any direct use.
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Object handler = MethodHandleProxies.asInterfaceInstance(
                    handlerType,
                    MethodHandles.dropArguments(
                            MethodHandles.publicLookup()
                                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                                    .bindTo(request),
                            0,
                            signal));
            for (String name : List.of("TERM", "INT")) {
                signal.getMethod("handle", signal, handlerType)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this JVM cannot handle signals", e);
        }
        return stop;
    }
}
