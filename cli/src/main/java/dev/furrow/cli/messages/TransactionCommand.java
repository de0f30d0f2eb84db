package dev.furrow.cli.messages;

import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Table;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.cli.shell.Times;
import dev.furrow.client.Furrow;
import dev.furrow.client.OpenTransaction;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow transaction}. */
@Command(description = "List, commit and roll back undecided transactions.", synopsisSubcommandLabel = "COMMAND")
public final class TransactionCommand {
    /** A table is aligned in memory. The other forms stream. */
    private static final int ROWS_MAX = 1000;

    @Command(name = "list", description = "List the undecided transactions, oldest first.")
    void list(
            @Option(names = "--topic", paramLabel = "T", description = "Default: every topic.") @Nullable String topic,
            @Option(names = "--handles", description = "Print only the handles.") boolean handlesOnly,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect();
                Stream<OpenTransaction> open = topic == null
                        ? furrow.admin().transactions()
                        : furrow.admin().transactions(topic)) {
            if (connection.json()) {
                printJson(open.iterator());
            } else if (handlesOnly) {
                open.forEach(transaction -> Terminal.print(transaction.handle()));
            } else {
                printTable(open.iterator());
            }
        }
    }

    @Command(name = "commit", description = "Make hidden messages visible.")
    void commit(
            @Parameters(arity = "1..*", paramLabel = "HANDLE", description = Decisions.HANDLE_HELP)
                    List<String> handles,
            @Mixin Connection connection)
            throws IOException {
        Decisions.decide(
                handles,
                connection,
                "Committed",
                (furrow, handle) -> furrow.commit(handle)
                        .thenApply(committed -> Decisions.line(handle)
                                .put("queue", committed.queue())
                                .put("offset", committed.offset())
                                .put("time", Times.format(committed.time()))));
    }

    @Command(name = "rollback", description = "Drop hidden messages.")
    void rollback(
            @Parameters(arity = "1..*", paramLabel = "HANDLE", description = Decisions.HANDLE_HELP)
                    List<String> handles,
            @Mixin Connection connection)
            throws IOException {
        Decisions.decide(
                handles,
                connection,
                "Rolled back",
                (furrow, handle) -> furrow.rollback(handle).thenApply(done -> Decisions.line(handle)));
    }

    private static void printJson(Iterator<OpenTransaction> open) throws IOException {
        JsonLines lines = new JsonLines(Terminal.openOutput());
        while (open.hasNext()) {
            OpenTransaction transaction = open.next();
            lines.print(transaction, Decisions.line(transaction.handle()));
        }
        lines.flush();
    }

    private static void printTable(Iterator<OpenTransaction> open) {
        Table table = new Table("HANDLE", "TOPIC", "PREPARED", "KEY", "BODY");
        for (int rows = 0; rows < ROWS_MAX && open.hasNext(); rows++) {
            OpenTransaction each = open.next();
            table.row(each.handle(), each.topic(), Times.format(each.time()), Preview.key(each), Preview.body(each));
        }
        table.print("There are no undecided transactions.");
        if (open.hasNext()) {
            Terminal.note("There are more: --json and --handles list them all.");
        }
    }
}
