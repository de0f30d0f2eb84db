package dev.furrow.cli.admin;

import dev.furrow.api.Names;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Table;
import dev.furrow.client.ClusterStatus;
import dev.furrow.client.Furrow;
import dev.furrow.node.settings.Units;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code furrow cluster}. */
@Command(description = "Look at the cluster.", synopsisSubcommandLabel = "COMMAND")
public final class ClusterCommand {
    @Command(name = "status", description = "List the brokers. Exits 1 unless every shard has a leader that serves.")
    void status(@Mixin Connection connection) throws IOException {
        try (Furrow furrow = connection.connect()) {
            ClusterStatus status = furrow.admin().clusterStatus();
            if (connection.json()) {
                new Json()
                        .put(
                                "brokers",
                                status.brokers().stream()
                                        .map(ClusterCommand::json)
                                        .toList())
                        .put("healthy", status.isHealthy())
                        .put("problems", status.problems())
                        .print();
            } else if (!status.brokers().isEmpty()) {
                table(status).print();
            }
            if (!status.isHealthy()) {
                throw new CommandException(
                        String.join("; ", status.problems()) + ". Start the brokers that are down, or read their logs");
            }
        }
    }

    private static Table table(ClusterStatus status) {
        Table table = new Table("BROKER", "SHARD", "ROLE", "TERM", "COMMITTED", "ADDRESS", "");
        for (ClusterStatus.Broker broker : status.brokers()) {
            table.row(
                    broker.name(),
                    Names.shard(broker.shard()),
                    Units.word(broker.role()),
                    broker.term(),
                    broker.role() == ClusterStatus.Role.DOWN ? "-" : broker.commitPosition(),
                    String.join(",", broker.addresses()),
                    broker.fault());
        }
        return table;
    }

    private static Json json(ClusterStatus.Broker broker) {
        return new Json()
                .put("name", broker.name())
                .put("shard", Names.shard(broker.shard()))
                .put("role", Units.word(broker.role()))
                .put("term", broker.term())
                .put("addresses", broker.addresses())
                .put("commit_position", broker.commitPosition())
                .put("dispatch_position", broker.dispatchPosition())
                .put("fault", broker.fault());
    }
}
