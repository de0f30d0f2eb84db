package dev.furrow.broker.raft;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.furrow.broker.replica.IdentityFile;
import dev.furrow.store.DamageException;
import dev.furrow.store.SealedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The folder {@code log/raft}.
 *
 * <p>Invariant: once the identity names founders, the folder has a vote and a snapshot. So a lost one is noticed.
 */
public final class RaftFolder {
    private RaftFolder() {}

    public static Path in(Path logFolder) {
        return logFolder.resolve("raft");
    }

    /** Makes a broker one of the group that {@code founders} name, with a log that is committed up to {@code start}. */
    static void join(Path folder, IdentityFile identity, List<String> founders, Point start) throws IOException {
        format(folder, start);
        identity.setFounders(founders);
    }

    /** Makes a stopped replica's log that of a shard of one, in which all its entries count as committed. */
    public static void leave(Path logFolder) throws IOException {
        IdentityFile.forgetFounders(logFolder);
        delete(in(logFolder));
    }

    static void delete(Path folder) throws IOException {
        if (Files.exists(folder)) {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    static void format(Path folder, Point start) throws IOException {
        delete(folder);
        SealedFile.syncFolder(Files.createDirectories(folder).resolveSibling(""));
        start.saveAsSnapshot(folder);
        Votes.format(folder);
    }

    static byte[] read(Path sealedFile) throws IOException {
        if (!Files.exists(sealedFile)) {
            throw new DamageException(sealedFile, "it is missing");
        }
        return SealedFile.read(sealedFile);
    }
}
