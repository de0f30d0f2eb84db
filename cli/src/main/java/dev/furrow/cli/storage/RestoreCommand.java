package dev.furrow.cli.storage;

import dev.furrow.api.Names;
import dev.furrow.cli.shell.Connection;
import dev.furrow.cli.shell.Options;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.cli.shell.Times;
import dev.furrow.node.backup.Restore;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.SettingsFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code furrow restore}. */
@Command(
        description = {"Make a new cluster's folder out of a backup, with one broker in each shard."},
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class RestoreCommand implements Callable<Integer> {
    @Parameters(paramLabel = "BACKUP", description = "The folder that 'furrow backup' was given.")
    Path backup;

    @Option(names = "--data", paramLabel = "DIR", description = "A new or empty folder. Default: ./furrow-data.")
    Path data = Setting.DEFAULT_DATA;

    @Option(
            names = "--shard",
            paramLabel = "N",
            description = "Make one broker's folder instead, to replace this lost shard in its cluster. Not shard 1.")
    @Nullable
    Integer shard;

    @Option(names = "--name", paramLabel = "NAME", description = "That broker's name.")
    @Nullable
    String name;

    @Override
    public Integer call() throws IOException {
        Options.require((shard == null) == (name == null), "--shard and --name go together");
        Connection.silenceLibraries();
        List<Restore.Result> results;
        try (Meter meter = new Meter("copied")) {
            Restore restore = new Restore(backup, meter);
            results = shard == null || name == null ? restore.cluster(data) : List.of(restore.shard(shard, name, data));
        }
        for (Restore.Result result : results) {
            Instant time = result.time();
            if (time == null) {
                Terminal.note("The backup lacks " + Names.shard(result.shard()) + ", so that starts empty.");
            } else {
                Terminal.print("Restored %s as of %s into %s."
                        .formatted(Names.shard(result.shard()), Times.format(time), result.folder()));
            }
        }
        Terminal.note(
                shard == null
                        ? "Start it with 'furrow start --data " + data + "'."
                        : "Add its addresses to " + data.resolve(SettingsFile.NAME)
                                + ", and run 'furrow broker --config' on that.");
        return ExitCode.OK;
    }
}
