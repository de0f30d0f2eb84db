package dev.furrow.store.log;

import static dev.furrow.store.log.Invariant.NO_FOREIGN_BYTES;
import static dev.furrow.store.log.Invariant.NO_PHANTOM;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.furrow.store.FaultyDisk;
import dev.furrow.store.FlushMode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** What one process does to a log between its start and its crash, mirrored in the model. */
class Workload {
    private record Reader(Segment segment, EntryRef entry, ByteBuffer expected) {}

    final CommitLog log;
    final LogModel model;
    private final LogConfig config;
    private final FaultyDisk disk;
    private final Random random;
    private final List<Reader> readers = new ArrayList<>();

    Workload(CommitLog log, LogConfig config, LogModel model, Random random) {
        this.log = log;
        this.config = config;
        this.disk = (FaultyDisk) config.disk();
        this.model = model;
        this.random = random;
    }

    void step() throws IOException {
        int die = random.nextInt(100);
        if (die < 55) {
            append(random.nextInt(random.nextInt(15) == 0 ? 2 * config.segmentBytes() : 1200));
            if (config.flush() == FlushMode.SYNC && random.nextBoolean()) {
                flush();
            }
        } else if (die < 62) {
            flush();
        } else if (die < 68) {
            truncate();
        } else if (die < 71) {
            appendAfterGap();
        } else if (die < 81) {
            saveBase();
        } else if (die < 90) {
            log.freeSegments(random.nextBoolean() ? log.end() : random.nextLong(log.end() + 1));
        } else if (die < 93) {
            log.tidy();
        } else if (die < 97) {
            pin();
        } else {
            unpinFrom(0);
        }
    }

    void append(int bytes) throws IOException {
        EntryDraft draft = draft(bytes);
        ByteBuffer encoded = encode(draft, log.last());
        EntryRef entry = random.nextBoolean() ? log.append(draft) : log.append(encoded);
        NO_PHANTOM.check(entry.equals(Entry.ref(encoded)), "%s was appended as %s", Entry.ref(encoded), entry);
        appended(entry);
    }

    private void appendAfterGap() throws IOException {
        int gap = Entry.HEADER_BYTES + random.nextInt(random.nextBoolean() ? 100 : 3 * config.segmentBytes());
        EntryRef skipped = new EntryRef(log.end(), gap, random.nextInt());
        appended(log.appendAfterGap(encode(draft(random.nextInt(1200)), skipped)));
        disk.events.add("gaps");
    }

    private EntryDraft draft(int bytes) {
        byte[] record = new byte[bytes];
        random.nextBytes(record);
        EntryDraft draft = new EntryDraft(1, random.nextLong());
        draft.addControl(record);
        return draft;
    }

    private ByteBuffer encode(EntryDraft draft, EntryRef previous) {
        ByteBuffer encoded = ByteBuffer.allocate(draft.length());
        draft.writeTo(encoded, previous);
        model.appending(encoded, log.end());
        return encoded;
    }

    private void appended(EntryRef entry) throws IOException {
        try (Segment segment = log.pin(entry.position())) {
            disk.touch(segment.file(), segment.index(entry.position()), entry.length());
        }
        model.appended(entry.end());
        disk.events.add("entries");
    }

    void flush() throws IOException {
        model.flushed(log.flush());
    }

    private void truncate() throws IOException {
        List<EntryRef> choices = new ArrayList<>(List.of(model.base().entry()));
        choices.addAll(model.entries(model.base().entry().end(), log.end()));
        EntryRef keep = any(choices);
        unpinFrom(keep.end());
        model.truncating(keep.end());
        truncateAfter(keep);
        model.truncated(keep.end());
        disk.events.add("truncations");
    }

    void truncateAfter(EntryRef keep) throws IOException {
        log.truncateAfter(keep);
    }

    /** Frees most of what lies before a new base, in runs, so that holes and kept entries take turns. */
    void saveBase() throws IOException {
        long earliest = model.gaps().isEmpty()
                ? model.base().entry().position()
                : model.gaps().span().upperEndpoint();
        List<EntryRef> choices = model.entries(earliest, log.end());
        if (choices.isEmpty()) {
            return;
        }
        EntryRef at = any(choices);
        RangeSet<Long> freed = TreeRangeSet.create(model.base().freed());
        freed.addAll(model.gaps());
        boolean freeing = random.nextBoolean();
        for (EntryRef entry : model.entries(0, at.position())) {
            freeing ^= random.nextInt(freeing ? 8 : 3) == 0;
            if (freeing) {
                freed.add(Range.closedOpen(entry.position(), entry.end()));
            }
        }
        byte[] state = new byte[random.nextInt(1000)];
        random.nextBytes(state);
        Base base = new Base(at, ImmutableRangeSet.copyOf(freed), state);
        model.saving(base);
        log.saveBase(base);
        model.saved(base);
        model.appended(log.end());
        model.flushed(log.end());
        disk.events.add("bases");
    }

    private void pin() throws IOException {
        List<EntryRef> kept = model.entries(0, log.end());
        if (!kept.isEmpty()) {
            EntryRef entry = any(kept);
            readers.add(new Reader(log.pin(entry.position()), entry, model.bytes(entry)));
        }
    }

    /** Lets the readers of entries from {@code position} on finish. */
    void unpinFrom(long position) throws IOException {
        for (Reader reader : List.copyOf(readers)) {
            EntryRef entry = reader.entry();
            if (entry.position() >= position) {
                readers.remove(reader);
                try (Segment segment = reader.segment()) {
                    ByteBuffer mapped = segment.slice(entry.position(), entry.length());
                    NO_FOREIGN_BYTES.check(mapped.equals(reader.expected()), "%s changed in its mapping", entry);
                    NO_FOREIGN_BYTES.check(Files.exists(segment.file()), "%s is gone", segment.file());
                    ByteBuffer sent = ByteBuffer.wrap(Files.readAllBytes(segment.file()))
                            .slice(segment.index(entry.position()), entry.length());
                    NO_FOREIGN_BYTES.check(sent.equals(reader.expected()), "%s changed in its file", entry);
                }
            }
        }
    }

    <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
