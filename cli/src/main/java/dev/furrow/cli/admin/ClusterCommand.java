package dev.furrow.cli.admin;

import dev.furrow.api.Names;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Table;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.client.ClusterStatus;
import dev.furrow.client.Furrow;
import dev.furrow.node.settings.Units;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow cluster}. */
@Command(description = "Look at the cluster, and change its brokers.", synopsisSubcommandLabel = "COMMAND")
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

    @Command(
            name = "add-broker",
            description = "Add a running broker to a shard, and wait until it has the log and votes.")
    void add(
            @Parameters(paramLabel = "NAME", description = "The new broker.") String name,
            @Parameters(paramLabel = "HOST:PORT", description = "Where the shard's brokers reach its gRPC port.")
                    String address,
            @Option(names = "--shard", paramLabel = "N", defaultValue = "1", description = "The shard. Default: 1.")
                    int shard,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            if (Terminal.stderrIsTerminal()) {
                Terminal.note("Waiting until " + name + " has copied the log of " + Names.shard(shard) + ".");
            }
            printMembers("Added " + name, furrow.admin().addBroker(shard, name, address), connection);
        }
    }

    @Command(name = "remove-broker", description = "Take a broker out of its shard. Its folder stays as it is.")
    void remove(@Parameters(paramLabel = "NAME", description = "The broker.") String name, @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            printMembers("Removed " + name, furrow.admin().removeBroker(name), connection);
        }
    }

    @Command(name = "transfer-leader", description = "Make a broker the leader of its shard. No send fails.")
    void transfer(
            @Parameters(paramLabel = "NAME", description = "The next leader.") String name,
            @Mixin Connection connection)
            throws IOException {
        try (Furrow furrow = connection.connect()) {
            furrow.admin().transferLeader(name);
            if (connection.json()) {
                new Json().put("leader", name).print();
            } else {
                Terminal.note(name + " leads its shard.");
            }
        }
    }

    private static void printMembers(String done, List<String> members, Connection connection) throws IOException {
        if (connection.json()) {
            new Json().put("members", members).print();
            return;
        }
        Terminal.note(done + ". The shard has " + String.join(", ", members) + ".");
        if (members.size() % 2 == 0) {
            Terminal.note("%d brokers survive no more failures than %d: add or remove one."
                    .formatted(members.size(), members.size() - 1));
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
