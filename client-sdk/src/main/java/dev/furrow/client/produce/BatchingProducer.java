package dev.furrow.client.produce;

import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.batch.Aliases;
import dev.furrow.batch.Compression;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.Transaction;
import dev.furrow.client.cluster.Checks;
import dev.furrow.client.cluster.Cluster;
import dev.furrow.client.cluster.Directory;
import dev.furrow.client.cluster.Futures;
import dev.furrow.client.cluster.Handles;
import dev.furrow.client.hold.CheckBacks;
import dev.furrow.client.hold.Holds;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts each message into the open batch of its queue. A send takes one lock, the buffer's, which guards all of this
 * package's state; checksums, compression, the network and callbacks all work outside it.
 */
final class BatchingProducer implements Producer, Handles.Handle {
    private final Cluster cluster;
    private final Handles handles;
    private final Compression compression;
    private final SendBuffer buffer;
    private final boolean neverWaits;
    private final @Nullable CheckBacks checkBacks;
    private final Map<String, TopicQueues> topics = new ConcurrentHashMap<>();
    private final LookUps lookUps;
    private final Map<Integer, ShardSender> senders = new HashMap<>();
    private long id;
    private long nextSequence;
    private boolean closed;

    BatchingProducer(
            Cluster cluster,
            Handles handles,
            Compression compression,
            SendBuffer buffer,
            boolean neverWaits,
            @Nullable CheckBacks checkBacks) {
        this.cluster = cluster;
        this.handles = handles;
        this.compression = compression;
        this.buffer = buffer;
        this.neverWaits = neverWaits;
        this.checkBacks = checkBacks;
        lookUps = new LookUps(cluster, buffer.capacityBytes);
    }

    @Override
    public CompletableFuture<SendReceipt> send(Message message) {
        try {
            return enqueue(message, Terms.of(message, false));
        } catch (ApiException | FurrowException e) {
            return CompletableFuture.failedFuture(Parts.refusal(e));
        }
    }

    @Override
    public CompletableFuture<Transaction> prepare(Message message) {
        try {
            CompletableFuture<SendReceipt> sent = enqueue(message, Terms.of(message, true));
            if (checkBacks != null) {
                checkBacks.include(message.topic());
            }
            return sent.thenApply(new Holds(cluster)::transaction);
        } catch (ApiException | FurrowException e) {
            return CompletableFuture.failedFuture(Parts.refusal(e));
        }
    }

    @Override
    public void check(Message message) {
        try {
            Terms.of(message, false);
            Parts.checkedBytes(message);
            TopicQueues topic = topic(message.topic());
            message.queue().ifPresent(queue -> Checks.queue(topic.topic, queue));
        } catch (ApiException | FurrowException e) {
            throw Parts.refusal(e);
        }
    }

    private CompletableFuture<SendReceipt> enqueue(Message message, @Nullable Terms terms) {
        TopicQueues known = topics.get(message.topic());
        if (known != null && known.isCurrent() && !(neverWaits && lookUps.hasLine(message.topic()))) {
            return enqueue(message, terms, known);
        }
        return neverWaits ? enqueueOnceFound(message, terms) : enqueue(message, terms, lookUp(message.topic()));
    }

    private CompletableFuture<SendReceipt> enqueueOnceFound(Message message, @Nullable Terms terms) {
        return lookUps.onceFound(message, (kept, found) -> enqueue(kept, terms, adopt(Parts.takingSends(found))));
    }

    private CompletableFuture<SendReceipt> enqueue(Message message, @Nullable Terms terms, TopicQueues topic) {
        byte[] key = Parts.utf8(message.key());
        byte[] tag = Parts.utf8(message.tag());
        Aliases aliases = Parts.aliases(message);
        byte[] headers = Parts.headers(message);
        int bytes = Parts.checkedBytes(message, key, tag, aliases, headers);
        int chosen = Parts.chosenQueue(topic.topic, message, key);
        PendingSend send;
        ShardSender sender;
        synchronized (buffer) {
            checkOpen();
            TopicQueues.Queue queue = chosen >= 0 ? topic.queue(chosen) : topic.stickyQueue(bytes);
            sender = queue.sender;
            if (neverWaits) {
                checkRoom(sender);
            } else if (buffer.isFull()) {
                awaitRoom(sender);
            }
            sender.checkAccepting();
            send = new PendingSend(nextSequence++);
            OpenBatch batch = terms == null ? queue.batchFor(id, bytes) : queue.ownBatch(id, bytes, terms);
            sender.add(batch, send, key, tag, aliases, headers, message.body());
            if (!sender.claimWriting()) {
                return send;
            }
        }
        sender.write();
        return send;
    }

    private void checkRoom(ShardSender sender) {
        if (buffer.isFull()) {
            throw new FurrowException(
                    ErrorCode.OVERLOADED,
                    "too many sends are unconfirmed: try again soon, or see `furrow cluster status`");
        }
        if (cluster.directory().isSharded() && sender.isOverItsShare()) {
            throw new FurrowException(
                    ErrorCode.OVERLOADED,
                    Names.shard(sender.shard)
                            + " has yet to confirm too many sends: try again soon, or see `furrow cluster status`");
        }
    }

    private void awaitRoom(ShardSender sender) {
        FurrowException before = sender.lastAbort();
        buffer.awaitRoom(cluster.timeout());
        checkOpen();
        FurrowException since = sender.lastAbort();
        if (since != null && !since.equals(before)) {
            // This message was in line behind the ones that failed, so storing it would leave a gap.
            throw since;
        }
    }

    private void checkOpen() {
        Checks.require(!closed, "this producer is closed");
        buffer.checkNotStopped();
    }

    private TopicQueues topic(String name) {
        TopicQueues known = topics.get(name);
        return known != null && known.isCurrent() ? known : lookUp(name);
    }

    private TopicQueues lookUp(String name) {
        try {
            return adopt(Parts.topic(cluster, name));
        } catch (ApiException | FurrowException e) {
            topics.remove(name);
            throw e;
        }
    }

    private TopicQueues adopt(Directory.Stamped<Topic> found) {
        String name = found.value().getName();
        synchronized (buffer) {
            if (id == 0) {
                id = Cluster.newId();
            }
            TopicQueues topic = topics.get(name);
            if (topic == null || !topic.confirm(found)) {
                topic = new TopicQueues(found, cluster.directory(), this::sender);
                topics.put(name, topic);
            }
            return topic;
        }
    }

    private ShardSender sender(int shard) {
        return senders.computeIfAbsent(shard, number -> new ShardSender(cluster, number, compression, buffer));
    }

    @Override
    public void flush() {
        lookUps.awaitEarlier();
        try {
            awaitEarlierSends();
        } catch (InterruptedException e) {
            throw Futures.interrupted();
        }
    }

    private void awaitEarlierSends() throws InterruptedException {
        synchronized (buffer) {
            for (BooleanSupplier flushed :
                    senders.values().stream().map(ShardSender::flushMark).toList()) {
                while (!flushed.getAsBoolean()) {
                    buffer.wait();
                }
            }
        }
    }

    /** Sends are still taken, because the callbacks of another producer may make them while that one closes. */
    @Override
    public void stop() {}

    @Override
    public void close() {
        if (checkBacks != null) {
            checkBacks.close();
        }
        lookUps.awaitEarlier();
        synchronized (buffer) {
            closed = true;
        }
        boolean interrupted = false;
        while (true) {
            try {
                awaitEarlierSends();
                break;
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        synchronized (buffer) {
            senders.values().forEach(ShardSender::disconnect);
        }
        buffer.close();
        handles.remove(this);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
