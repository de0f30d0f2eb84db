package dev.furrow.cli.messages;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import dev.furrow.api.Names;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.Furrow;
import dev.furrow.client.FurrowException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;

/** Recalls, commits or rolls back held messages. One that is refused does not keep the others from their decision. */
final class Decisions {
    static final String HANDLE_HELP = "As 'furrow send' printed it. A lone - takes them from stdin, one on a line.";

    private static final int IN_FLIGHT = 512;
    private static final int LINE_BYTES = 1024;

    private Decisions() {}

    /**
     * @param verb what was done, such as "Recalled"
     * @param decision decides on one handle, and gives the line that {@code --json} prints for it
     */
    static void decide(
            List<String> arguments,
            Connection connection,
            String verb,
            BiFunction<Furrow, String, CompletableFuture<Json>> decision)
            throws IOException {
        List<String> handles = arguments.equals(List.of("-")) ? readHandles() : arguments;
        int decided = 0;
        String failure = null;
        try (Furrow furrow = connection.connect()) {
            for (List<String> part : Lists.partition(handles, IN_FLIGHT)) {
                List<CompletableFuture<Json>> calls = part.stream()
                        .map(handle -> decision.apply(furrow, handle))
                        .toList();
                boolean unreachable = false;
                for (int i = 0; i < calls.size(); i++) {
                    try {
                        Json line = calls.get(i).join();
                        decided++;
                        if (connection.json()) {
                            line.print();
                        }
                    } catch (CompletionException e) {
                        unreachable |= FurrowException.of(e).isRetriable();
                        String which = handles.size() == 1 ? "" : Names.quote(part.get(i)) + ": ";
                        failure = failure != null ? failure : which + CommandException.describe(e);
                    }
                }
                if (unreachable) {
                    break;
                }
            }
        }
        if (failure != null) {
            throw new CommandException(
                    handles.size() == 1
                            ? failure
                            : "%s. %s %d of %d".formatted(failure, verb, decided, handles.size()));
        }
        if (!connection.json()) {
            Terminal.note(verb + " " + Terminal.count(decided, "message") + ".");
        }
    }

    private static List<String> readHandles() throws IOException {
        List<String> handles = new ArrayList<>();
        Lines lines = new Lines(System.in, LINE_BYTES);
        for (byte[] line; (line = lines.next()) != null; ) {
            handles.add(new String(line, UTF_8).strip());
        }
        return handles;
    }

    static Json line(String handle) {
        return new Json().put("handle", handle);
    }
}
