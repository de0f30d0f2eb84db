package dev.furrow.cli.admin;

import dev.furrow.api.Names;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Table;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.cli.shell.Times;
import dev.furrow.client.GroupDetail;
import dev.furrow.client.GroupInfo;
import dev.furrow.node.settings.Units;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Groups as text and as JSON. */
final class GroupViews {
    private GroupViews() {}

    static String settings(GroupInfo group) {
        return "ordering %s, %s, back-off %s%s"
                .formatted(
                        Units.word(group.ordering()),
                        Terminal.count(group.maxAttempts(), "attempt"),
                        Units.format(group.backoff()),
                        group.paused() ? ", paused" : "");
    }

    static void print(List<GroupInfo> groups) {
        Table table = new Table("GROUP", "BACKOFF", "ATTEMPTS", "ORDERING", "");
        for (GroupInfo group : groups) {
            table.row(
                    group.name(),
                    Units.format(group.backoff()),
                    group.maxAttempts(),
                    Units.word(group.ordering()),
                    group.paused() ? "paused" : "");
        }
        table.print("There are no groups. 'furrow receive TOPIC --group NAME' creates one.");
    }

    static void print(GroupDetail detail) {
        GroupInfo group = detail.group();
        Terminal.print("Group " + group.name() + ": " + settings(group));
        Terminal.print(Terminal.count(detail.dead(), "dead letter") + " in " + group.deadLetterTopic() + "\n");
        Table table = new Table("TOPIC", "CONSUMERS", "READY", "LEASED", "RETRYING", "DROPPED", "OLDEST", "FILTER", "");
        for (GroupDetail.Subscription each : detail.subscriptions()) {
            table.row(
                    each.topic(),
                    each.consumers(),
                    each.ready(),
                    each.leased(),
                    each.retrying(),
                    each.dropped(),
                    each.oldestAge().map(Times::age).orElse("-"),
                    filter(each),
                    each.atCap() ? "too many unsettled messages" : "");
        }
        table.print("It has not subscribed to a topic yet.");
    }

    static Json json(GroupInfo group) {
        return new Json()
                .put("name", group.name())
                .put("ordering", Units.word(group.ordering()))
                .put("max_attempts", group.maxAttempts())
                .put("backoff", Units.format(group.backoff()))
                .put("paused", group.paused());
    }

    static Json json(GroupDetail detail) {
        return json(detail.group())
                .put("dead", detail.dead())
                .put(
                        "subscriptions",
                        detail.subscriptions().stream().map(GroupViews::json).toList());
    }

    private static String filter(GroupDetail.Subscription subscription) {
        StringJoiner filter = new StringJoiner(" ").setEmptyValue("-");
        if (!subscription.tags().isEmpty()) {
            filter.add(subscription.tags().stream().map(Names::quote).collect(Collectors.joining(",", "tag ", "")));
        }
        if (!subscription.where().isEmpty()) {
            filter.add("where " + Names.quote(subscription.where()));
        }
        return filter.toString();
    }

    private static Json json(GroupDetail.Subscription subscription) {
        return new Json()
                .put("topic", subscription.topic())
                .put("tags", subscription.tags())
                .put("where", subscription.where().isEmpty() ? null : subscription.where())
                .put("consumers", subscription.consumers())
                .put("at_cap", subscription.atCap())
                .put("ready", subscription.ready())
                .put("leased", subscription.leased())
                .put("retrying", subscription.retrying())
                .put("dropped", subscription.dropped())
                .put(
                        "oldest_age_millis",
                        subscription.oldestAge().map(Duration::toMillis).orElse(null))
                .put(
                        "by_queue",
                        subscription.queues().stream().map(GroupViews::json).toList());
    }

    private static Json json(GroupDetail.Queue queue) {
        return new Json()
                .put("queue", queue.queue())
                .put("shard", Names.shard(queue.shard()))
                .put("floor", queue.floor())
                .put("end", queue.end())
                .put("ready", queue.ready())
                .put("leased", queue.leased())
                .put("retrying", queue.retrying())
                .put(
                        "oldest_age_millis",
                        queue.oldestAge().map(Duration::toMillis).orElse(null));
    }
}
