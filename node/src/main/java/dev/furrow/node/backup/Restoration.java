package dev.furrow.node.backup;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.furrow.api.Catalog;
import dev.furrow.broker.dispatch.Dispatcher;
import dev.furrow.broker.metrics.BrokerMeters;
import dev.furrow.broker.read.Summaries;
import dev.furrow.broker.replica.IdentityFile;
import dev.furrow.broker.state.Clock;
import dev.furrow.broker.v1.ControlRecord;
import dev.furrow.broker.v1.Identity;
import dev.furrow.broker.v1.Restored;
import dev.furrow.store.AppendMode;
import dev.furrow.store.DamageException;
import dev.furrow.store.FlushMode;
import dev.furrow.store.LogFolder;
import dev.furrow.store.SealedFile;
import dev.furrow.store.log.Base;
import dev.furrow.store.log.CommitLog;
import dev.furrow.store.log.Entry;
import dev.furrow.store.log.EntryDraft;
import dev.furrow.store.log.LogConfig;
import dev.furrow.store.log.StoredLog;
import dev.furrow.store.queue.Dispatch;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.CatalogStamp;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/**
 * One broker's folder on its way out of an {@link Archive}. All is made in {@code restoring/}, which a node refuses, so
 * a restore that dies leaves nothing that starts. It builds {@code state/} too: that shows that the log replays, and
 * the broker never reports its former cluster.
 */
final class Restoration {
    private static final LogConfig CONFIG = new LogConfig(FlushMode.ASYNC, AppendMode.CHANNEL, 64 << 20);

    private final int shard;
    private final Path target;
    private final Path logFolder;
    private final Path stateFolder;
    private final Catalog catalog;
    private long term;
    private long timeMillis;

    Restoration(Archive archive, String name, Path target, LongConsumer onBytes) throws IOException {
        this.target = target;
        shard = archive.shard();
        logFolder = target.resolve("restoring/log");
        stateFolder = logFolder.resolveSibling("state");
        try (LogFolder claim = LogFolder.claim(logFolder);
                CommitLog log = CommitLog.open(claim.path(), CONFIG)) {
            IdentityFile.open(
                    claim.path(),
                    true,
                    Identity.newBuilder().setName(name).setShard(shard).build());
            fill(log, archive, onBytes);
            catalog = replay(log);
        }
    }

    private void fill(CommitLog log, Archive archive, LongConsumer onBytes) throws IOException {
        archive.log().scan(0, new StoredLog.Visitor() {
            @Override
            public boolean entry(ByteBuffer entry, Path file) throws IOException {
                onBytes.accept(log.appendAfterGap(entry).length());
                term = Entry.term(entry);
                timeMillis = Entry.timeMillis(entry);
                return true;
            }

            @Override
            public void damage(StoredLog.Damage damage) throws IOException {
                throw new DamageException(damage.file(), damage.what() + ". Restore another backup");
            }
        });
        Base base = archive.base();
        if (base != null) {
            log.saveBase(base);
        }
    }

    /** As the backup has it. */
    Catalog catalog() {
        return catalog;
    }

    /** Brings the catalog up to {@code newest}, ends every session, and gives the shard to a cluster. */
    void join(long clusterId, Catalog newest) throws IOException {
        try (CommitLog log = CommitLog.open(logFolder, CONFIG)) {
            for (CatalogStamp known = catalog.stamp();
                    known.getVersion() < newest.stamp().getVersion(); ) {
                CatalogChanges changes = newest.changesSince(known);
                append(log, ControlRecord.newBuilder().setCatalog(changes));
                known = Catalog.stampAfter(changes);
            }
            append(
                    log,
                    ControlRecord.newBuilder().setRestored(Restored.newBuilder().setClusterId(clusterId)));
            replay(log);
        }
    }

    private void append(CommitLog log, ControlRecord.Builder record) throws IOException {
        EntryDraft entry = new EntryDraft(term, timeMillis);
        entry.addControl(record.build().toByteArray());
        log.append(entry);
    }

    /** Dispatches the whole log as a follower would, and returns its catalog. */
    private Catalog replay(CommitLog log) throws IOException {
        CompletableFuture<Void> fault = new CompletableFuture<>();
        Dispatcher.Listener listener = new Dispatcher.Listener() {
            @Override
            public void onChange() {}

            @Override
            public boolean isFull() {
                return false;
            }

            @Override
            public boolean secure(long position) {
                return true;
            }

            @Override
            public CompletableFuture<?> release(long position) {
                return completedFuture(null);
            }

            @Override
            public void onFault(Throwable cause) {
                fault.completeExceptionally(cause);
            }
        };
        BrokerMeters meters = new BrokerMeters(new SimpleMeterRegistry());
        try (Dispatch dispatch = Dispatch.open(stateFolder, log, new Summaries(log));
                Dispatcher dispatcher = new Dispatcher(shard, log, dispatch, Clock.SYSTEM, meters, listener)) {
            dispatcher.start();
            dispatcher.onCommit(log.end());
            while (dispatcher.dispatchPosition() < log.end()) {
                fault.copy().completeOnTimeout(null, 10, TimeUnit.MILLISECONDS).join();
            }
            return dispatcher.catalog();
        }
    }

    /** Moves the folders to where a broker looks for them. */
    void publish() throws IOException {
        Files.move(stateFolder, target.resolve(stateFolder.getFileName()), ATOMIC_MOVE);
        Files.move(logFolder, target.resolve(logFolder.getFileName()), ATOMIC_MOVE);
        Files.delete(logFolder.resolveSibling(""));
        SealedFile.syncFolder(target);
    }
}
