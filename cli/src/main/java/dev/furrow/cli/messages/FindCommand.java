package dev.furrow.cli.messages;

import dev.furrow.api.Names;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Table;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.cli.shell.Times;
import dev.furrow.client.Found;
import dev.furrow.client.Furrow;
import dev.furrow.client.StoredMessage;
import dev.furrow.node.settings.Units;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow find}. */
@Command(description = "Find messages by key or id, and show where each stands in every group.", sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class FindCommand implements Callable<Integer> {
    private static final int LIMIT_MAX = 10_000;

    @Parameters(paramLabel = "TOPIC", description = "The topic.")
    String topic;

    @Option(names = "--key", paramLabel = "K", description = "The messages with this key or lookup key, oldest first.")
    @Nullable
    String key;

    @Option(names = "--id", paramLabel = "ID", description = "The message with this id.")
    @Nullable
    String id;

    @Option(names = "--limit", paramLabel = "N", description = "With --key: at most this many. Default: 100.")
    int limit = 100;

    @Mixin
    Connection connection;

    @Override
    public Integer call() throws IOException {
        Options.require((key == null) != (id == null), "give either --key or --id");
        Options.requireRange("--limit", limit, 1, LIMIT_MAX);
        try (Furrow furrow = connection.connect()) {
            Found found = key != null
                    ? furrow.admin().findByKey(topic, key, limit)
                    : furrow.admin().findById(topic, Objects.requireNonNull(id));
            if (connection.json()) {
                printJson(found);
            } else {
                printTable(found);
            }
            if (found.more()) {
                Terminal.note("There are more than these " + found.matches().size()
                        + ". Raise --limit, or use 'furrow read --json' on their queue.");
            }
        }
        return ExitCode.OK;
    }

    private static void printJson(Found found) throws IOException {
        JsonLines lines = new JsonLines(Terminal.openOutput());
        for (Found.Match match : found.matches()) {
            lines.print(
                    match.message(),
                    new Json()
                            .put(
                                    "groups",
                                    match.groups().stream()
                                            .map(FindCommand::json)
                                            .toList()));
        }
        lines.flush();
    }

    private void printTable(Found found) {
        Table table = new Table("ID", "QUEUE", "OFFSET", "TIME", "KEY", "BODY", "GROUPS");
        for (Found.Match match : found.matches()) {
            StoredMessage message = match.message();
            table.row(
                    Preview.id(message.id()),
                    message.queue(),
                    message.offset(),
                    Times.format(message.time()),
                    Preview.key(message),
                    Preview.body(message),
                    match.groups().stream().map(FindCommand::text).collect(Collectors.joining(", ")));
        }
        table.print("Topic " + topic + " has no message with the "
                + (key != null ? "key " + Names.quote(key) : "id " + Names.quote(Objects.requireNonNull(id))) + ".");
    }

    private static Json json(Found.Standing standing) {
        return new Json()
                .put("group", standing.group())
                .put("state", Units.word(standing.state()))
                .put("attempts", standing.attempts());
    }

    private static String text(Found.Standing standing) {
        return standing.group() + ": " + Units.word(standing.state())
                + (standing.attempts() == 0 ? "" : " (" + Terminal.count(standing.attempts(), "attempt") + ")");
    }
}
