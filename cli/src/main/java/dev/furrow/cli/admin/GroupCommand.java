package dev.furrow.cli.admin;

import dev.furrow.api.Limits;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.cli.shell.Times;
import dev.furrow.client.Admin;
import dev.furrow.client.From;
import dev.furrow.client.Furrow;
import dev.furrow.client.GroupDetail;
import dev.furrow.client.GroupInfo;
import dev.furrow.client.GroupSettings;
import dev.furrow.client.Ordering;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow group}. */
@Command(description = "Create, look at, steer and delete groups.", synopsisSubcommandLabel = "COMMAND")
public final class GroupCommand {
    /** The options of {@code create} and {@code update}. */
    static final class SettingsOptions {
        @Option(
                names = "--ordering",
                paramLabel = "none|key|queue",
                description = "What has one holder at a time, and so keeps its order. At first: none.")
        @Nullable
        Ordering ordering;

        @Option(
                names = "--max-attempts",
                paramLabel = "N",
                description = "The deliveries before a message moves to GROUP.dlq. At first: 16.")
        @Nullable
        Integer maxAttempts;

        @Option(
                names = "--backoff",
                paramLabel = "D",
                description = "The wait before a failed message's second attempt. It then doubles. At first: 1s.")
        @Nullable
        Duration backoff;

        GroupSettings given() {
            if (maxAttempts != null) {
                Options.requireRange("--max-attempts", maxAttempts, 1, Limits.ATTEMPTS_MAX);
            }
            return new GroupSettings(ordering, maxAttempts, backoff);
        }
    }

    @Command(name = "create", description = "Create a group. Its first consumer also does.")
    void create(
            @Parameters(paramLabel = "NAME", description = "The group.") String name,
            @Mixin SettingsOptions options,
            @Mixin Connection connection)
            throws IOException {
        GroupSettings settings = options.given();
        change("Created", connection, admin -> admin.createGroup(name, settings));
    }

    @Command(name = "update", description = "Change a group's settings.")
    void update(
            @Parameters(paramLabel = "NAME", description = "The group.") String name,
            @Mixin SettingsOptions options,
            @Mixin Connection connection)
            throws IOException {
        GroupSettings settings = options.given();
        Options.require(
                !settings.equals(GroupSettings.of()),
                "nothing to change: give --ordering, --max-attempts or --backoff");
        change("Updated", connection, admin -> admin.updateGroup(name, settings));
    }

    @Command(name = "pause", description = "Deliver nothing to a group. Its consumers stay, and finish what they hold.")
    void pause(@Parameters(paramLabel = "NAME", description = "The group.") String name, @Mixin Connection connection)
            throws IOException {
        change("Paused", connection, admin -> admin.pause(name));
    }

    @Command(name = "resume", description = "Deliver to a paused group again.")
    void resume(@Parameters(paramLabel = "NAME", description = "The group.") String name, @Mixin Connection connection)
            throws IOException {
        change("Resumed", connection, admin -> admin.resume(name));
    }

    @Command(name = "list", description = "List the groups.")
    void list(
            @Option(names = "--names", description = "Print only the names.") boolean namesOnly,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            List<GroupInfo> groups = furrow.admin().groups();
            if (connection.json()) {
                new Json()
                        .put("groups", groups.stream().map(GroupViews::json).toList())
                        .print();
            } else if (namesOnly) {
                groups.forEach(group -> Terminal.print(group.name()));
            } else {
                GroupViews.print(groups);
            }
        }
    }

    @Command(name = "show", description = "Show a group's progress in each topic, and count its dead letters.")
    void show(@Parameters(paramLabel = "NAME", description = "The group.") String name, @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            GroupDetail detail = furrow.admin().group(name);
            if (connection.json()) {
                GroupViews.json(detail).print();
            } else {
                GroupViews.print(detail);
            }
        }
    }

    @Command(name = "seek", description = "Move a group back or ahead, also while its consumers run.")
    void seek(
            @Parameters(paramLabel = "NAME", description = "The group.") String name,
            @Option(names = "--topic", paramLabel = "T", description = "Default: every topic of the group.") @Nullable
                    String topic,
            @Option(names = "--queue", paramLabel = "Q", description = "Default: every queue.") @Nullable Integer queue,
            @Option(
                            names = "--to",
                            required = true,
                            paramLabel = "PLACE",
                            description = "earliest, latest, an OFFSET or a TIME. " + Times.HELP)
                    String to,
            @Mixin Connection connection)
            throws IOException {
        From place = Times.place("--to", to);
        if (queue != null) {
            Options.requireRange("--queue", queue, 0, Long.MAX_VALUE);
        }
        try (Furrow furrow = connection.connect()) {
            Admin admin = furrow.admin();
            List<String> topics = topic != null ? List.of(topic) : topicsOf(admin, name);
            Options.require(
                    topics.size() == 1 || (queue == null && place.startOffset().isEmpty()),
                    "queues and offsets belong to one topic, and the group has " + topics.size() + ": give --topic");
            for (String each : topics) {
                if (queue == null) {
                    admin.seek(name, each, place);
                } else {
                    admin.seek(name, each, queue, place);
                }
            }
            if (connection.json()) {
                new Json().put("name", name).put("topics", topics).print();
            } else {
                Terminal.note("Moved group %s to %s in %s%s."
                        .formatted(
                                name, to, queue == null ? "" : "queue " + queue + " of ", String.join(", ", topics)));
            }
        }
    }

    @Command(name = "redrive", description = "Return a group's dead letters to it, and to no other group.")
    void redrive(@Parameters(paramLabel = "NAME", description = "The group.") String name, @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            long count = furrow.admin().redrive(name);
            if (connection.json()) {
                new Json().put("name", name).put("redriven", count).print();
            } else {
                Terminal.note("Returned " + Terminal.count(count, "dead letter") + " to group " + name + ".");
            }
        }
    }

    @Command(name = "delete", description = "Delete a group, its dead letters and its progress in every topic.")
    void delete(
            @Parameters(paramLabel = "NAME", description = "The group.") String name,
            @Option(names = "--force", description = "Do not ask.") boolean force,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            if (!force) {
                GroupDetail detail = furrow.admin().group(name);
                Terminal.confirm("delete group %s, its %s and its progress in %s"
                        .formatted(
                                name,
                                Terminal.count(detail.dead(), "dead letter"),
                                Terminal.count(detail.subscriptions().size(), "topic")));
            }
            furrow.admin().deleteGroup(name);
            if (connection.json()) {
                new Json().put("deleted", name).print();
            } else {
                Terminal.note("Deleted group " + name + ".");
            }
        }
    }

    private static List<String> topicsOf(Admin admin, String group) {
        List<String> topics = admin.group(group).subscriptions().stream()
                .map(GroupDetail.Subscription::topic)
                .toList();
        if (topics.isEmpty()) {
            throw new CommandException("group " + group + " has not subscribed to a topic yet: name one with --topic");
        }
        return topics;
    }

    private static void change(String verb, Connection connection, Function<Admin, GroupInfo> call) throws IOException {
        try (Furrow furrow = connection.connect()) {
            GroupInfo group = call.apply(furrow.admin());
            if (connection.json()) {
                GroupViews.json(group).print();
            } else {
                Terminal.note(verb + " group " + group.name() + ": " + GroupViews.settings(group) + ".");
            }
        }
    }
}
