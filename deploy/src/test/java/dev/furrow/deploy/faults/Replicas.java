package dev.furrow.deploy.faults;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.io.Closer;
import dev.furrow.deploy.faults.Violations.Kind;
import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.LogConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Compares the logs of stopped brokers. Each may have other segments, and may have freed more or less. */
final class Replicas {
    private Replicas() {}

    /** Each log must hold the same intact entries before {@code committed}, wherever none of them has a hole. */
    static void compare(List<Path> folders, long committed, Violations violations) {
        try (Closer closer = Closer.create()) {
            List<CommitLog> logs = new ArrayList<>();
            RangeSet<Long> shared = TreeRangeSet.create(List.of(Range.closedOpen(0L, committed)));
            for (Path folder : folders) {
                CommitLog log = CommitLog.open(folder, new LogConfig(FlushMode.SYNC, AppendMode.MMAP, 1 << 20));
                logs.add(closer.register(log));
                shared.removeAll(log.freed());
                if (log.end() < committed) {
                    throw new IOException(folder + " ends at " + log.end() + ", before the commit at " + committed);
                }
            }
            List<EntryRef> first = entries(logs.get(0), shared);
            for (int i = 1; i < logs.size(); i++) {
                if (!entries(logs.get(i), shared).equals(first)) {
                    violations.add(Kind.DIFFERENT_REPLICAS, folders.get(i) + " differs from " + folders.get(0));
                }
            }
        } catch (IOException e) {
            violations.add(Kind.DIFFERENT_REPLICAS, e.getMessage());
        }
    }

    private static List<EntryRef> entries(CommitLog log, RangeSet<Long> ranges) throws IOException {
        List<EntryRef> entries = new ArrayList<>();
        for (Range<Long> range : ranges.asRanges()) {
            log.walk(range.lowerEndpoint(), range.upperEndpoint(), entry -> entries.add(Entry.ref(entry)));
        }
        return entries;
    }
}
