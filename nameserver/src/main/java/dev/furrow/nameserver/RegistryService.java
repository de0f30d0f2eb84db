package dev.furrow.nameserver;

import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.rpc.RouteFeed;
import dev.furrow.v1.CatalogStamp;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.RegistryGrpc;
import dev.furrow.v1.Report;
import dev.furrow.v1.Routes;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves {@code Registry}: ties each broker's liveness to its stream. One lock guards the streams and the roster.
 *
 * <p>Invariant: a broker is live in the roster exactly while {@code byName} holds a stream for it.
 */
final class RegistryService extends RegistryGrpc.RegistryImplBase {
    static final Duration SILENCE_MAX = Duration.ofSeconds(5);

    private static final Logger LOG = LoggerFactory.getLogger(RegistryService.class);

    private final Roster roster;
    private final RouteFeed feed;
    private final LongSupplier nanoClock;
    private final Object lock = new Object();
    private final Set<Registration> open = new HashSet<>();
    private final Map<String, Registration> byName = new HashMap<>();

    RegistryService(Roster roster, RouteFeed feed, LongSupplier nanoClock) {
        this.roster = roster;
        this.feed = feed;
        this.nanoClock = nanoClock;
    }

    @Override
    public StreamObserver<Report> register(StreamObserver<Routes> responses) {
        Registration registration = new Registration(feed.watcher(responses));
        synchronized (lock) {
            open.add(registration);
        }
        return registration;
    }

    /** Ends the streams that have been silent for too long, including those that never reported. */
    void expire() {
        synchronized (lock) {
            long nowNanos = nanoClock.getAsLong();
            for (Registration registration : List.copyOf(open)) {
                if (nowNanos - registration.heardNanos >= SILENCE_MAX.toNanos()) {
                    registration.end(new ApiException(
                            ErrorCode.UNAVAILABLE, "no report came for " + SILENCE_MAX.toSeconds() + " seconds"));
                }
            }
        }
    }

    private final class Registration implements StreamObserver<Report> {
        private final RouteFeed.Watcher watcher;
        private long heardNanos = nanoClock.getAsLong();
        private @Nullable String name;

        Registration(RouteFeed.Watcher watcher) {
            this.watcher = watcher;
        }

        @Override
        public void onNext(Report report) {
            synchronized (lock) {
                try {
                    if (open.contains(this)) {
                        take(report);
                    }
                } catch (ApiException refusal) {
                    end(refusal);
                }
            }
        }

        @Override
        public void onError(Throwable broken) {
            onCompleted();
        }

        @Override
        public void onCompleted() {
            synchronized (lock) {
                end(null);
            }
        }

        private void take(Report report) {
            Reports.check(report);
            String reported = report.getBroker().getName();
            if (name != null && !name.equals(reported)) {
                throw ApiException.invalid("this stream reports for broker " + Names.quote(name) + " only");
            }
            heardNanos = nanoClock.getAsLong();
            if (roster.accept(report)) {
                feed.publish(roster.routes());
            }
            if (name == null) {
                name = reported;
                Registration older = byName.put(reported, this);
                if (older != null) {
                    older.end(new ApiException(
                            ErrorCode.ALREADY_EXISTS,
                            "a newer stream registered as " + Names.quote(reported)
                                    + ": give each broker its own name"));
                }
                LOG.info("{} is up", reported);
                watcher.start(CatalogStamp.getDefaultInstance());
            }
        }

        private void end(@Nullable ApiException reason) {
            open.remove(this);
            watcher.end(reason);
            if (name != null && byName.remove(name, this)) {
                LOG.info("{} is down: {}", name, reason == null ? "its stream ended" : reason.getMessage());
                roster.markDown(name);
                feed.publish(roster.routes());
            }
        }
    }
}
