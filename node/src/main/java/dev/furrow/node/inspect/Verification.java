package dev.furrow.node.inspect;

import dev.furrow.api.ApiException;
import dev.furrow.batch.Batch;
import dev.furrow.store.DamageException;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.StoredLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/** Checks every kept entry and batch of a log, its base and its small files. It changes nothing. */
public final class Verification {
    /** What is intact, which reaches up to the position {@code end}, and what is not. */
    public record Report(Path folder, long entries, long messages, long bytes, long end, List<Finding> damage) {}

    private final List<Finding> findings = new ArrayList<>();
    private long entries;
    private long messages;
    private long bytes;
    private long end;

    private Verification() {}

    /** The folders of the logs in a broker's, a cluster's or a backup's folder. */
    public static List<Path> logsIn(Path folder) throws IOException {
        return OfflineLog.find(folder);
    }

    /** {@code onBytes} is told of each part that has been checked. */
    public static Report of(Path folder, LongConsumer onBytes) throws IOException {
        try (OfflineLog log = OfflineLog.open(folder)) {
            return new Verification().run(log, onBytes);
        }
    }

    /** The damage of the files that only a broker's log has, but for the base and the mark. */
    static List<Finding> checkSmallFiles(OfflineLog log) throws IOException {
        List<Finding> found = new ArrayList<>();
        Path identity = log.folder.resolve("identity");
        if (!log.isBackup
                && !Files.exists(identity)
                && !log.stored.segmentsOver(0, Long.MAX_VALUE).isEmpty()) {
            found.add(new Finding(identity, null, "it is missing"));
        }
        for (Path file : List.of(identity, log.folder.resolve("raft/snapshot"), log.folder.resolve("raft/vote"))) {
            try {
                if (Files.exists(file)) {
                    SealedFile.read(file);
                }
            } catch (DamageException e) {
                found.add(new Finding(file, null, "its checksum is wrong"));
            }
        }
        return found;
    }

    private Report run(OfflineLog log, LongConsumer onBytes) throws IOException {
        findings.addAll(checkSmallFiles(log));
        Records records = new Records(log.stored.base());
        log.stored.scan(0, new StoredLog.Visitor() {
            @Override
            public boolean entry(ByteBuffer entry, Path file) {
                for (Records.Item item : records.of(entry)) {
                    if (item instanceof Records.Messages batch) {
                        check(batch, file);
                    }
                }
                entries++;
                bytes += entry.limit();
                end = Entry.ref(entry).end();
                onBytes.accept(entry.limit());
                return true;
            }

            @Override
            public void damage(StoredLog.Damage damage) {
                findings.add(Finding.of(damage));
            }
        });
        return new Report(log.folder, entries, messages, bytes, end, List.copyOf(findings));
    }

    private void check(Records.Messages stored, Path file) {
        try {
            Batch batch = Batch.parse(stored.batch());
            batch.validate();
            messages += batch.count();
        } catch (ApiException e) {
            long position = stored.index().position();
            findings.add(new Finding(file, position, "at position " + position + ", " + e.getMessage()));
        }
    }
}
