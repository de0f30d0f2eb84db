package dev.furrow.cli.messages;

import dev.furrow.cli.shell.Connection;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code furrow recall}. */
@Command(description = "Drop delayed messages before they are due.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class RecallCommand implements Callable<Integer> {
    @Parameters(arity = "1..*", paramLabel = "HANDLE", description = Decisions.HANDLE_HELP)
    List<String> handles;

    @Mixin
    Connection connection;

    @Override
    public Integer call() throws IOException {
        Decisions.decide(
                handles,
                connection,
                "Recalled",
                (furrow, handle) -> furrow.recall(handle).thenApply(done -> Decisions.line(handle)));
        return ExitCode.OK;
    }
}
