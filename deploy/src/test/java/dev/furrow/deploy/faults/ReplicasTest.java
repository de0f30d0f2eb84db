package dev.furrow.deploy.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import dev.furrow.deploy.faults.Violations.Kind;
import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.store.log.LogConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Made-up logs of entries that are so large that three fill a segment of 1 MiB. */
class ReplicasTest {
    private static final int RECORD_BYTES = 300_000;
    private static final long ENTRY_BYTES = draft(1).length();

    private final Violations violations = new Violations();

    @TempDir
    Path folder;

    @Test
    void holesSegmentSizesAndUncommittedTailsMayDiffer() throws IOException {
        Path holed = log("holed", 1, 1, 1, 1, 1, 1, 1, 1, 2);
        try (CommitLog log = open(holed, 1)) {
            Range<Long> freed = Range.closedOpen(3 * ENTRY_BYTES, 6 * ENTRY_BYTES);
            log.saveBase(new Base(log.last(), ImmutableRangeSet.of(freed), new byte[0]));
            log.freeSegments(log.end());
        }

        Replicas.compare(List.of(log("whole", 2, 1, 1, 1, 1, 1, 1, 1, 3), holed), 7 * ENTRY_BYTES, violations);

        assertThat(violations.kinds()).as("%s", violations).isEmpty();
    }

    @Test
    void anotherCommittedEntryIsADifference() throws IOException {
        Replicas.compare(List.of(log("a", 1, 1, 2), log("b", 1, 1, 3)), 2 * ENTRY_BYTES, violations);

        assertThat(violations.kinds()).containsExactly(Kind.DIFFERENT_REPLICAS);
    }

    @Test
    void aMissingCommittedEntryIsADifference() throws IOException {
        Replicas.compare(List.of(log("a", 1, 1, 2), log("b", 1, 1)), 2 * ENTRY_BYTES, violations);

        assertThat(violations.kinds()).containsExactly(Kind.DIFFERENT_REPLICAS);
    }

    private Path log(String name, int segmentMebibytes, long... terms) throws IOException {
        Path path = Files.createDirectory(folder.resolve(name));
        try (CommitLog log = open(path, segmentMebibytes)) {
            for (long term : terms) {
                log.append(draft(term));
            }
        }
        return path;
    }

    private static CommitLog open(Path path, int segmentMebibytes) throws IOException {
        return CommitLog.open(path, new LogConfig(FlushMode.SYNC, AppendMode.MMAP, segmentMebibytes << 20));
    }

    private static EntryDraft draft(long term) {
        EntryDraft draft = new EntryDraft(term, 0);
        draft.addControl(new byte[RECORD_BYTES]);
        return draft;
    }
}
