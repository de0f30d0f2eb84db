package dev.furrow.cli.admin;

import dev.furrow.api.Names;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Table;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.Furrow;
import dev.furrow.client.GroupDetail;
import dev.furrow.client.GroupInfo;
import dev.furrow.node.settings.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow group}. */
@Command(description = "Create, list, show, update and delete groups.", synopsisSubcommandLabel = "COMMAND")
public final class GroupCommand {
    private static final String BACKOFF = "The wait before a failed message's second attempt. It then doubles.";

    @Command(name = "create", description = "Create a group. Its first consumer also does.")
    void create(
            @Parameters(paramLabel = "NAME", description = "The group.") String name,
            @Option(names = "--backoff", paramLabel = "D", description = BACKOFF + " Default: 1s.") @Nullable
                    Duration backoff,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            GroupInfo group = backoff == null
                    ? furrow.admin().createGroup(name)
                    : furrow.admin().createGroup(name, backoff);
            report("Created", group, connection);
        }
    }

    @Command(name = "update", description = "Change a group's settings.")
    void update(
            @Parameters(paramLabel = "NAME", description = "The group.") String name,
            @Option(names = "--backoff", paramLabel = "D", required = true, description = BACKOFF) Duration backoff,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            report("Updated", furrow.admin().updateGroup(name, backoff), connection);
        }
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
                        .put("groups", groups.stream().map(GroupCommand::json).toList())
                        .print();
            } else if (namesOnly) {
                groups.forEach(group -> Terminal.print(group.name()));
            } else {
                Table table = new Table("GROUP", "BACKOFF");
                groups.forEach(group -> table.row(group.name(), Units.format(group.backoff())));
                table.print("There are no groups. 'furrow receive TOPIC --group NAME' creates one.");
            }
        }
    }

    @Command(name = "show", description = "Show a group's progress in each topic.")
    void show(@Parameters(paramLabel = "NAME", description = "The group.") String name, @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            GroupDetail detail = furrow.admin().group(name);
            if (connection.json()) {
                json(detail.group())
                        .put(
                                "subscriptions",
                                detail.subscriptions().stream()
                                        .map(GroupCommand::json)
                                        .toList())
                        .print();
                return;
            }
            Terminal.print("Group " + name + ": back-off "
                    + Units.format(detail.group().backoff()) + "\n");
            Table table = new Table("TOPIC", "CONSUMERS", "READY", "LEASED", "RETRYING", "");
            for (GroupDetail.Subscription each : detail.subscriptions()) {
                String remark = each.atCap() ? "paused: too many unsettled messages" : "";
                table.row(each.topic(), each.consumers(), each.ready(), each.leased(), each.retrying(), remark);
            }
            table.print("It has not subscribed to a topic yet.");
        }
    }

    @Command(name = "delete", description = "Delete a group and its progress in every topic.")
    void delete(
            @Parameters(paramLabel = "NAME", description = "The group.") String name,
            @Option(names = "--force", description = "Do not ask.") boolean force,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            if (!force) {
                int topics = furrow.admin().group(name).subscriptions().size();
                Terminal.confirm("delete group " + name + " and its progress in " + Terminal.count(topics, "topic"));
            }
            furrow.admin().deleteGroup(name);
            if (connection.json()) {
                new Json().put("deleted", name).print();
            } else {
                Terminal.note("Deleted group " + name + ".");
            }
        }
    }

    private static void report(String verb, GroupInfo group, Connection connection) throws IOException {
        if (connection.json()) {
            json(group).print();
        } else {
            Terminal.note(
                    verb + " group " + group.name() + " with a back-off of " + Units.format(group.backoff()) + ".");
        }
    }

    private static Json json(GroupInfo group) {
        return new Json().put("name", group.name()).put("backoff", Units.format(group.backoff()));
    }

    private static Json json(GroupDetail.Subscription subscription) {
        return new Json()
                .put("topic", subscription.topic())
                .put("consumers", subscription.consumers())
                .put("at_cap", subscription.atCap())
                .put("ready", subscription.ready())
                .put("leased", subscription.leased())
                .put("retrying", subscription.retrying())
                .put(
                        "by_queue",
                        subscription.queues().stream().map(GroupCommand::json).toList());
    }

    private static Json json(GroupDetail.Queue queue) {
        return new Json()
                .put("queue", queue.queue())
                .put("shard", Names.shard(queue.shard()))
                .put("floor", queue.floor())
                .put("end", queue.end())
                .put("ready", queue.ready())
                .put("leased", queue.leased())
                .put("retrying", queue.retrying());
    }
}
