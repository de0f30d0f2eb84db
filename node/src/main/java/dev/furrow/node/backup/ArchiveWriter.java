package dev.furrow.node.backup;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Maps;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import dev.furrow.api.Names;
import dev.furrow.broker.copy.Bases;
import dev.furrow.broker.copy.Copy;
import dev.furrow.broker.copy.Refs;
import dev.furrow.broker.copy.Source;
import dev.furrow.broker.v1.BackupPoint;
import dev.furrow.broker.v1.Match;
import dev.furrow.broker.v1.Offer;
import dev.furrow.store.DamageException;
import dev.furrow.store.Disk;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryRef;
import dev.furrow.store.log.StoredLog;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes a copy into an {@link Archive}'s folder, which its caller has claimed.
 *
 * <p>Invariants: a segment is durable before the file {@code fetched} names its last entry, and that is where the next
 * backup goes on. Nothing that the file {@code backup} needs is changed or deleted before a newer one is durable.
 */
final class ArchiveWriter implements Copy.Destination, Closeable {
    private static final int SEGMENT_BYTES = 64 << 20;
    private static final String FETCHED_FILE = "fetched";

    private final Path folder;
    private final int shard;
    private final Path draft;
    private final LongConsumer onBytes;
    /** Small entries are gathered here, and large ones pass through in pieces. */
    private final ByteBuffer pending = ByteBuffer.allocateDirect(1 << 20);

    private long clusterId;
    private EntryRef last;
    private @Nullable FileChannel channel;
    private long draftStart;

    /** @param clusterId that of the whole backup, or 0 if it has none yet */
    ArchiveWriter(Path folder, int shard, long clusterId, LongConsumer onBytes) throws IOException {
        this.folder = folder;
        this.shard = shard;
        this.clusterId = clusterId;
        this.onBytes = onBytes;
        draft = folder.resolve("next.tmp");
        BackupPoint fetched = fetched(folder);
        last = fetched == null ? EntryRef.NONE : Refs.decode(fetched.getEntry());
        // A backup that died may have left a segment that it never noted.
        delete(segment -> segment.lowerEndpoint() >= last.end());
    }

    /** How far backups into {@code folder} have come, whether or not the last one was completed. */
    static @Nullable BackupPoint fetched(Path folder) throws IOException {
        BackupPoint fetched = Archive.readPoint(folder.resolve(FETCHED_FILE));
        return fetched != null ? fetched : Archive.readPoint(folder.resolve(Archive.FILE));
    }

    EntryRef last() {
        return last;
    }

    @Override
    public void admit(Source source, Offer offer, RangeSet<Long> freed) throws IOException {
        if (offer.getShard() != shard || offer.getClusterId() == 0) {
            throw Source.unavailable("the broker does not yet serve " + Names.shard(shard));
        }
        if (clusterId != 0 && clusterId != offer.getClusterId()) {
            throw new IOException(folder.getParent() + " holds a backup of another cluster: choose another folder");
        }
        clusterId = offer.getClusterId();
        seal();
        ImmutableRangeSet<Long> kept =
                ImmutableRangeSet.copyOf(freed.complement()).subRangeSet(Range.closedOpen(0L, last.end()));
        Match match = offer.getMatch();
        if (match == Match.FREED && !kept.isEmpty()) {
            match = source.describe(entryEndingAt(kept.span().upperEndpoint())).getMatch();
            if (match == Match.FREED) {
                throw Source.unavailable("the broker has freed more meanwhile");
            }
        }
        if (match != Match.SAME && match != Match.FREED) {
            throw diverged();
        }
        RangeSet<Long> missing = kept.difference(
                ImmutableRangeSet.unionOf(StoredLog.segmentsIn(folder).values()));
        if (!missing.isEmpty()) {
            throw new IOException("%s is damaged, since position %d is in no file: back up into a new folder"
                    .formatted(folder, missing.span().lowerEndpoint()));
        }
    }

    private IOException diverged() {
        return new IOException(folder + " holds entries that " + Names.shard(shard)
                + " does not have, as after a restore or a salvage: keep it, and back up into a new folder");
    }

    /** The checksum of this entry vouches for all before it. */
    private EntryRef entryEndingAt(long end) throws IOException {
        EntryRef[] found = {EntryRef.NONE};
        StoredLog.upTo(last, null, folder).scan(end - 1, new StoredLog.Visitor() {
            @Override
            public boolean entry(ByteBuffer entry, Path file) {
                found[0] = Entry.ref(entry);
                return found[0].end() < end;
            }

            @Override
            public void damage(StoredLog.Damage damage) throws IOException {
                throw new DamageException(damage.file(), damage.what());
            }
        });
        if (found[0].end() != end) {
            throw diverged();
        }
        return found[0];
    }

    @Override
    public void add(ByteBuffer entry, EntryRef previous) throws IOException {
        EntryRef ref = Entry.ref(entry);
        if (ref.position() != previous.end() || ref.end() - draftStart > SEGMENT_BYTES) {
            seal();
        }
        if (channel == null) {
            channel = FileChannel.open(draft, CREATE, TRUNCATE_EXISTING, WRITE);
            draftStart = ref.position();
        }
        for (int done = 0; done < ref.length(); ) {
            int bytes = Math.min(ref.length() - done, pending.remaining());
            pending.put(entry.slice(done, bytes));
            done += bytes;
            if (!pending.hasRemaining()) {
                writePending(channel);
            }
        }
        last = ref;
        onBytes.accept(ref.length());
    }

    private void writePending(FileChannel out) throws IOException {
        Disk.LOCAL.write(draft, out, pending.flip(), out.size());
        pending.clear();
    }

    /** Makes what has been taken durable, as a segment. */
    void seal() throws IOException {
        if (channel == null) {
            return;
        }
        try (FileChannel out = channel) {
            channel = null;
            writePending(out);
            Disk.LOCAL.sync(draft, out);
        }
        Files.move(draft, StoredLog.segmentFile(folder, draftStart), ATOMIC_MOVE);
        SealedFile.syncFolder(folder);
        SealedFile.write(folder.resolve(FETCHED_FILE), point().build().toByteArray());
    }

    /** Makes the copy the backup, and only then drops what it no longer needs. */
    void complete(@Nullable Base base, Instant time) throws IOException {
        seal();
        BackupPoint point = point().setBase(Bases.encode(base))
                .setTimeMillis(time.toEpochMilli())
                .build();
        SealedFile.write(folder.resolve(Archive.FILE), point.toByteArray());
        Files.deleteIfExists(folder.resolve(FETCHED_FILE));
        delete(Base.freedBy(base)::encloses);
    }

    private BackupPoint.Builder point() {
        return BackupPoint.newBuilder().setShard(shard).setClusterId(clusterId).setEntry(Refs.encode(last));
    }

    private void delete(Predicate<Range<Long>> unwanted) throws IOException {
        for (Path file :
                Maps.filterValues(StoredLog.segmentsIn(folder), unwanted::test).keySet()) {
            Files.delete(file);
        }
    }

    /** Drops what has not been sealed. */
    @Override
    public void close() throws IOException {
        if (channel != null) {
            channel.close();
        }
        Files.deleteIfExists(draft);
    }
}
