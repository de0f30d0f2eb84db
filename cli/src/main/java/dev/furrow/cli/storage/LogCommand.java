package dev.furrow.cli.storage;

import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.JsonOption;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Table;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.node.inspect.Detachment;
import dev.furrow.node.inspect.Dump;
import dev.furrow.node.inspect.Finding;
import dev.furrow.node.inspect.Salvage;
import dev.furrow.node.inspect.Verification;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow log}. */
@Command(
        description = "Verify, dump, salvage or detach the log of a stopped broker.",
        synopsisSubcommandLabel = "COMMAND")
public final class LogCommand {
    private static final String FOLDER = "A stopped broker's folder, or a backup.";

    @Command(name = "verify", description = "Check every entry, batch and mark, and change nothing. Exits 1 on damage.")
    void verify(@Parameters(paramLabel = "DIR", description = FOLDER) Path folder, @Mixin JsonOption format)
            throws IOException {
        Connection.silenceLibraries();
        int damaged = 0;
        for (Path log : Verification.logsIn(folder)) {
            Verification.Report report;
            try (Meter meter = new Meter("checked")) {
                report = Verification.of(log, meter);
            }
            print(report, format.json());
            damaged += report.damage().size();
        }
        if (damaged > 0) {
            throw new CommandException(
                    "found " + Terminal.count(damaged, "damaged place")
                            + ". A replica is repaired once it runs; for a lone broker, restore a backup or see 'furrow log salvage'");
        }
    }

    @Command(name = "dump", description = "Print the base, the entries and their records. Exits 1 on damage.")
    void dump(
            @Parameters(paramLabel = "DIR", description = FOLDER) Path folder,
            @Option(names = "--from", paramLabel = "POSITION", description = "Start with the entry that holds this.")
                    long from,
            @Option(names = "--to", paramLabel = "POSITION", description = "Stop before this.") @Nullable Long to,
            @Mixin JsonOption format)
            throws IOException {
        Options.requireRange("--from", from, 0, Long.MAX_VALUE);
        Options.require(to == null || to > from, "--to must be greater than --from");
        Connection.silenceLibraries();
        int damaged;
        try (DumpPrinter printer = new DumpPrinter(format.json())) {
            damaged = Dump.print(folder, from, to == null ? Long.MAX_VALUE : to, printer);
        }
        if (damaged > 0) {
            throw new CommandException(
                    "passed over " + Terminal.count(damaged, "damaged place") + ": see 'furrow log verify'");
        }
    }

    @Command(
            name = "salvage",
            description = "Say what a lone broker must give up to start again. Only --force does it.")
    void salvage(
            @Parameters(paramLabel = "DIR", description = "A stopped broker's folder.") Path folder,
            @Option(names = "--force", description = "Give it up, and keep the old files in DIR/salvaged-TIME.")
                    boolean force,
            @Mixin JsonOption format)
            throws IOException {
        Connection.silenceLibraries();
        try (Salvage salvage = Salvage.plan(folder)) {
            Salvage.Report report = salvage.report();
            if (report.damage().isEmpty()) {
                Terminal.note("The log has no damage, so nothing was changed.");
                return;
            }
            if (format.json()) {
                json(report).print();
            } else {
                print(report);
            }
            if (!force) {
                throw new CommandException("nothing was changed: add --force to give this up");
            }
            Terminal.note("Salvaged. The old files are in " + salvage.apply() + ", which 'furrow log dump' reads.");
        }
    }

    @Command(
            name = "detach",
            description = "Make a replica a shard of one, once most of its shard's disks are lost for good.")
    void detach(
            @Parameters(paramLabel = "DIR", description = "A stopped broker's folder.") Path folder,
            @Option(names = "--force", description = "Give up what only the other brokers had.") boolean force)
            throws IOException {
        if (!force) {
            throw new CommandException(
                    "this gives up what only the other brokers had: add --force if they are lost for good");
        }
        Connection.silenceLibraries();
        Detachment.detach(folder);
        Terminal.note("Detached. Every entry of its log now counts, even the last ones that no majority had confirmed."
                + " Start the broker, and add the others on empty folders with 'furrow cluster add-broker'.");
    }

    private static void print(Verification.Report report, boolean asJson) throws IOException {
        if (asJson) {
            new Json()
                    .put("folder", report.folder().toString())
                    .put("entries", report.entries())
                    .put("messages", report.messages())
                    .put("bytes", report.bytes())
                    .put("end", report.end())
                    .put("damage", json(report.damage()))
                    .print();
            return;
        }
        report.damage().forEach(finding -> Terminal.print(finding.toString()));
        Terminal.print("%s %s: %s in %s of intact entries, up to position %d."
                .formatted(
                        report.folder(),
                        report.damage().isEmpty() ? "is sound" : "is damaged",
                        Terminal.count(report.messages(), "message"),
                        Terminal.count(report.bytes(), "byte"),
                        report.end()));
    }

    private static void print(Salvage.Report report) {
        report.damage().forEach(finding -> Terminal.print(finding.toString()));
        if (report.cut() < report.end()) {
            Terminal.print("The log is cut at position %d of %d.".formatted(report.cut(), report.end()));
        }
        Table table = new Table("TOPIC", "QUEUE", "FIRST OFFSET", "LAST OFFSET", "MESSAGES");
        report.losses().forEach(it -> table.row(it.topic(), it.queue(), it.firstOffset(), it.lastOffset(), it.count()));
        long messages = report.losses().stream().mapToLong(Salvage.Loss::count).sum();
        Terminal.print("Given up: %s, %s, and %s of acks and leases."
                .formatted(
                        Terminal.count(messages, "message"),
                        Terminal.count(report.heldBatches(), "delayed or undecided send"),
                        Terminal.count(report.progressRecords(), "record")));
        if (messages > 0) {
            table.print();
        }
        if (report.unreadableBytes() > 0) {
            Terminal.print("Not counted is what else the %s after the cut held, such as the last messages of a queue."
                    .formatted(Terminal.count(report.unreadableBytes(), "unreadable byte")));
        }
    }

    private static Json json(Salvage.Report report) {
        List<Json> losses = report.losses().stream()
                .map(it -> new Json()
                        .put("topic", it.topic())
                        .put("queue", it.queue())
                        .put("first_offset", it.firstOffset())
                        .put("last_offset", it.lastOffset())
                        .put("messages", it.count()))
                .toList();
        return new Json()
                .put("damage", json(report.damage()))
                .put("cut", report.cut())
                .put("end", report.end())
                .put("unreadable_bytes", report.unreadableBytes())
                .put("losses", losses)
                .put("held_batches", report.heldBatches())
                .put("progress_records", report.progressRecords());
    }

    private static List<Json> json(List<Finding> damage) {
        return damage.stream()
                .map(it -> new Json()
                        .put("file", it.file().toString())
                        .put("position", it.position())
                        .put("what", it.what()))
                .toList();
    }
}
