package dev.furrow.cli.admin;

import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Table;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.Furrow;
import dev.furrow.client.TopicDetail;
import dev.furrow.client.TopicInfo;
import dev.furrow.client.TopicSettings;
import dev.furrow.node.settings.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow topic}. */
@Command(description = "Create, list, show, update and delete topics.", synopsisSubcommandLabel = "COMMAND")
public final class TopicCommand {
    @Command(name = "create", description = "Create a topic. A send never does.")
    void create(
            @Parameters(paramLabel = "NAME", description = "The topic.") String name,
            @Option(names = "--queues", paramLabel = "N", description = "Fixed for good. Default: one on each shard.")
                    @Nullable
                    Integer queues,
            @Option(
                            names = "--idempotency-window",
                            paramLabel = "D",
                            description = "How long it remembers an idempotency key. Fixed for good. Default: 1h.")
                    @Nullable
                    Duration window,
            @Mixin Retention retention,
            @Mixin Connection connection)
            throws IOException {
        if (queues != null) {
            Options.requireRange("--queues", queues, 1, Limits.QUEUES_PER_TOPIC);
        }
        try (Furrow furrow = connection.connect()) {
            TopicInfo topic = furrow.admin()
                    .createTopic(name, new TopicSettings(queues, window, retention.time, retention.bytes()));
            if (connection.json()) {
                json(topic).print();
            } else {
                Terminal.note("Created topic " + name + " with " + Terminal.count(topic.queues(), "queue") + ".");
            }
        }
    }

    @Command(name = "update", description = "Change a topic's retention, also for the messages that it has.")
    void update(
            @Parameters(paramLabel = "NAME", description = "The topic.") String name,
            @Mixin Retention retention,
            @Mixin Connection connection)
            throws IOException {
        TopicSettings settings = new TopicSettings(null, null, retention.time, retention.bytes());
        Options.require(
                !settings.equals(TopicSettings.of()), "nothing to change: give --retention or --retention-size");
        try (Furrow furrow = connection.connect()) {
            TopicInfo topic = furrow.admin().updateTopic(name, settings);
            if (connection.json()) {
                json(topic).print();
            } else {
                Terminal.note("Topic " + name + " now has retention " + retention(topic) + ".");
            }
        }
    }

    @Command(name = "list", description = "List the topics.")
    void list(
            @Option(names = "--names", description = "Print only the names.") boolean namesOnly,
            @Option(names = "--all", description = "Also each group's dead-letter topic, GROUP.dlq.") boolean all,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            List<TopicInfo> topics = furrow.admin().topics().stream()
                    .filter(topic -> all || !topic.deadLetters())
                    .toList();
            if (connection.json()) {
                new Json()
                        .put("topics", topics.stream().map(TopicCommand::json).toList())
                        .print();
            } else if (namesOnly) {
                topics.forEach(topic -> Terminal.print(topic.name()));
            } else {
                Table table = new Table("TOPIC", "QUEUES", "SHARDS", "RETENTION");
                topics.forEach(topic ->
                        table.row(topic.name(), topic.queues(), String.join(",", shards(topic)), retention(topic)));
                table.print("There are no topics. Create one with 'furrow topic create NAME'.");
            }
        }
    }

    @Command(name = "show", description = "Show a topic's queues and how many messages they hold.")
    void show(@Parameters(paramLabel = "NAME", description = "The topic.") String name, @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            TopicDetail detail = furrow.admin().topic(name);
            if (connection.json()) {
                json(detail.topic())
                        .put("messages", detail.messages())
                        .put("bytes", detail.bytes())
                        .put(
                                "by_queue",
                                detail.queues().stream().map(TopicCommand::json).toList())
                        .print();
                return;
            }
            Terminal.print("Topic %s: %s in %s, retention %s, idempotency window %s\n"
                    .formatted(
                            name,
                            Terminal.count(detail.messages(), "message"),
                            Terminal.count(detail.topic().queues(), "queue"),
                            retention(detail.topic()),
                            Units.format(detail.topic().idempotencyWindow())));
            Table table = new Table("QUEUE", "SHARD", "FIRST OFFSET", "NEXT OFFSET", "BYTES");
            detail.queues()
                    .forEach(queue -> table.row(
                            queue.queue(), Names.shard(queue.shard()), queue.start(), queue.end(), queue.bytes()));
            table.print();
        }
    }

    @Command(name = "delete", description = "Delete a topic, its messages and every group's progress in it.")
    void delete(
            @Parameters(paramLabel = "NAME", description = "The topic.") String name,
            @Option(names = "--force", description = "Do not ask.") boolean force,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            if (!force) {
                long messages = furrow.admin().topic(name).messages();
                Terminal.confirm("delete topic " + name + " and its " + Terminal.count(messages, "message"));
            }
            furrow.admin().deleteTopic(name);
            if (connection.json()) {
                new Json().put("deleted", name).print();
            } else {
                Terminal.note("Deleted topic " + name + ".");
            }
        }
    }

    private static String retention(TopicInfo topic) {
        return Units.format(topic.retention())
                + (topic.retentionBytes() == 0 ? "" : " up to " + Units.formatSize(topic.retentionBytes()));
    }

    private static List<String> shards(TopicInfo topic) {
        return topic.shards().stream().sorted().map(Names::shard).toList();
    }

    private static Json json(TopicInfo topic) {
        return new Json()
                .put("name", topic.name())
                .put("queues", topic.queues())
                .put("shards", shards(topic))
                .put("idempotency_window", Units.format(topic.idempotencyWindow()))
                .put("retention", Units.format(topic.retention()))
                .put("retention_bytes", topic.retentionBytes() == 0 ? null : topic.retentionBytes())
                .put("dead_letters", topic.deadLetters());
    }

    private static Json json(TopicDetail.Queue queue) {
        return new Json()
                .put("queue", queue.queue())
                .put("shard", Names.shard(queue.shard()))
                .put("start", queue.start())
                .put("end", queue.end())
                .put("bytes", queue.bytes());
    }

    static final class Retention {
        @Option(
                names = "--retention",
                paramLabel = "D",
                description = "Keep messages this long, and until every group has acked them. Default: 7d.")
        @Nullable
        Duration time;

        @Option(
                names = "--retention-size",
                paramLabel = "S",
                description = "Drop the oldest messages, acked or not, above this size. Default: none.")
        @Nullable
        String size;

        @Nullable
        Long bytes() {
            if (size == null) {
                return null;
            }
            long bytes = size.equals("none") ? 0 : Units.size(size);
            Options.require(bytes > 0 || size.equals("none"), "--retention-size must be above 0B, or none");
            return bytes;
        }
    }
}
