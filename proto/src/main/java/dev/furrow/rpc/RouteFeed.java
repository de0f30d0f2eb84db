package dev.furrow.rpc;

import dev.furrow.api.Catalog;
import dev.furrow.v1.BrokerRoute;
import dev.furrow.v1.CatalogChanges;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.Routes;
import dev.furrow.v1.RoutingGrpc;
import dev.furrow.v1.WatchRequest;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Serves {@code Routing}. A slow watcher is sent the latest routes when it can take them, so nothing piles up. */
public final class RouteFeed extends RoutingGrpc.RoutingImplBase {
    private final Catalog catalog;
    private final Set<Watcher> watchers = ConcurrentHashMap.newKeySet();
    private volatile List<BrokerRoute> brokers = List.of();

    public RouteFeed(Catalog catalog) {
        this.catalog = catalog;
    }

    public List<BrokerRoute> brokers() {
        return brokers;
    }

    public int watcherCount() {
        return watchers.size();
    }

    /** Sends every watcher what it lacks of {@code brokers} and of the catalog. Call it after a change to either. */
    public void publish(List<BrokerRoute> brokers) {
        this.brokers = List.copyOf(brokers);
        watchers.forEach(Watcher::push);
    }

    @Override
    public void watch(WatchRequest request, StreamObserver<Routes> responses) {
        watcher(responses).start(request.getCatalog());
    }

    /** Prepares to feed {@code responses}. gRPC requires that this is called while the call is being set up. */
    public Watcher watcher(StreamObserver<Routes> responses) {
        return new Watcher((ServerCallStreamObserver<Routes>) responses);
    }

    /** One stream of routes. */
    public final class Watcher {
        private final ServerCallStreamObserver<Routes> stream;
        private @Nullable CatalogStamp sentCatalog;
        private @Nullable List<BrokerRoute> sentBrokers;
        private boolean ended;

        private Watcher(ServerCallStreamObserver<Routes> stream) {
            this.stream = stream;
            stream.setOnReadyHandler(this::push);
            stream.setOnCancelHandler(this::forget);
        }

        /** Starts to feed a receiver that has the catalog {@code known}. */
        public synchronized void start(CatalogStamp known) {
            if (!ended) {
                sentCatalog = known;
                watchers.add(this);
                push();
            }
        }

        /** Ends the stream, with {@code error} unless it is null. */
        public synchronized void end(@Nullable Throwable error) {
            if (ended) {
                return;
            }
            forget();
            if (error == null) {
                stream.onCompleted();
            } else {
                stream.onError(Statuses.toStatus(error));
            }
        }

        private synchronized void forget() {
            ended = true;
            watchers.remove(this);
        }

        private synchronized void push() {
            while (!ended && sentCatalog != null && stream.isReady()) {
                List<BrokerRoute> current = brokers;
                CatalogChanges changes = catalog.changesSince(sentCatalog);
                CatalogStamp after = changes.getClusterId() == 0 ? sentCatalog : Catalog.stampAfter(changes);
                if (current.equals(sentBrokers) && after.equals(sentCatalog)) {
                    return;
                }
                sentBrokers = current;
                sentCatalog = after;
                stream.onNext(Routes.newBuilder()
                        .addAllBrokers(current)
                        .setCatalog(changes)
                        .setStamp(catalog.stamp())
                        .build());
            }
        }
    }
}
