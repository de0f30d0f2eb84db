package dev.furrow.gateway.rocketmq;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import dev.furrow.client.Delivery;
import dev.furrow.gateway.upstream.Pulls;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Pulls ahead for a group that is working off a backlog. RocketMQ's clients ask for a few messages at a time, and a pull
 * costs more than those do, so one pull fetches a lot for many receives. Safe for any thread.
 *
 * <p>Invariant: a receive gets at least the lease that it asked for. A lot is leased for its shelf life longer, and what
 * is left of it after that goes back to the group untried.
 */
final class Stocks {
    private static final Duration SHELF_LIFE = Duration.ofMillis(100);

    /** A lot is what the receives take in this time, so that it is gone well within its shelf life. */
    private static final long LOT_NANOS = SHELF_LIFE.toNanos() / 8;

    private static final int LOT_RECEIVES_MIN = 4;
    private static final int LOT_MESSAGES_MAX = 1024;
    private static final int LOT_BYTES_MAX = 1 << 20;

    /** If this broker dies, its stock stays hidden for a whole lease. */
    private static final Duration LEASE_MAX = Duration.ofMinutes(1);

    private static final int STOCKS_MAX = 1024;

    private record Demand(Pulls.Source source, Duration lease) {}

    private final Pulls pulls;
    private final ScheduledExecutorService timers;
    private final LongSupplier nanos;
    private final LoadingCache<Demand, Stock> stocks =
            CacheBuilder.newBuilder().maximumSize(STOCKS_MAX).build(CacheLoader.from(Stock::new));

    /** Every stock is empty once the tasks of {@code timers} have run. */
    Stocks(Pulls pulls, ScheduledExecutorService timers, LongSupplier nanos) {
        this.pulls = pulls;
        this.timers = timers;
        this.nanos = nanos;
    }

    /** As {@link Pulls#receive}. The first message has the least left of its lease. */
    CompletableFuture<List<Delivery>> receive(
            Pulls.Source source, int max, Duration wait, Duration lease, CompletableFuture<?> stop) {
        if (lease.compareTo(LEASE_MAX) > 0) {
            return pulls.receive(source, max, wait, lease, stop);
        }
        Stock stock = stocks.getUnchecked(new Demand(source, lease));
        return stock.whenFilled()
                .thenCompose(filled -> {
                    List<Delivery> taken = stop.isDone() ? List.of() : stock.take(max);
                    return taken.isEmpty() ? pulls.receive(source, max, wait, lease, stop) : completedFuture(taken);
                })
                .thenApply(answer -> {
                    // An answer that is not full has found the end. Those in turn must stay with one consumer.
                    if (answer.size() == max && !answer.get(0).inTurn()) {
                        stock.replenish(max, answer.get(0).bodyBytes());
                    }
                    return answer;
                });
    }

    /** Its monitor guards its state and its lots. */
    private final class Stock {
        private final Demand demand;
        private final Deque<Deque<Delivery>> lots = new ArrayDeque<>();
        private int stocked;
        private CompletableFuture<Void> filling = completedFuture(null);

        private long countedSinceNanos = nanos.getAsLong();
        private long counted;
        private long takenPerLot;

        Stock(Demand demand) {
            this.demand = demand;
        }

        /** A receive that overtook a lot on its way would get later messages first. */
        synchronized CompletableFuture<Void> whenFilled() {
            return stocked > 0 ? completedFuture(null) : filling;
        }

        synchronized List<Delivery> take(int max) {
            List<Delivery> taken = new ArrayList<>(Math.min(max, stocked));
            for (Deque<Delivery> lot : lots) {
                if (!lot.isEmpty() && lot.getFirst().leaseLeft().compareTo(demand.lease()) >= 0) {
                    while (taken.size() < max && !lot.isEmpty()) {
                        taken.add(lot.removeFirst());
                    }
                }
            }
            stocked -= taken.size();
            return taken;
        }

        /** Call it for each full answer. */
        void replenish(int answerMessages, int bodyBytes) {
            CompletableFuture<Void> filled;
            int messages;
            synchronized (this) {
                count(answerMessages);
                int fitting = Math.min(LOT_MESSAGES_MAX, LOT_BYTES_MAX / Math.max(1, bodyBytes));
                int receives = (int) Math.min(takenPerLot, fitting) / answerMessages;
                messages = receives * answerMessages;
                if (receives < LOT_RECEIVES_MIN || stocked > messages / 2 || !filling.isDone()) {
                    return;
                }
                filled = new CompletableFuture<>();
                filling = filled;
            }
            // The receives that then find no stock pull for themselves, and so learn of a failure.
            var unused = completedFuture(messages)
                    .thenCompose(this::fill)
                    .whenComplete((done, thrown) -> filled.complete(null));
        }

        private void count(int messages) {
            counted += messages;
            long now = nanos.getAsLong();
            if (now - countedSinceNanos >= SHELF_LIFE.toNanos()) {
                takenPerLot = counted * LOT_NANOS / (now - countedSinceNanos);
                counted = 0;
                countedSinceNanos = now;
            }
        }

        @SuppressWarnings("FutureReturnValueIgnored") // A release that fails only leaves its lease to run out.
        private CompletableFuture<Void> fill(int messages) {
            CompletableFuture<Void> expired = new CompletableFuture<>();
            timers.schedule(() -> expired.complete(null), SHELF_LIFE.toNanos(), TimeUnit.NANOSECONDS);
            Duration lease = demand.lease().plus(SHELF_LIFE);
            return pulls.receive(demand.source(), messages, Duration.ZERO, lease, expired)
                    .thenAccept(pulled -> {
                        int kept = 0;
                        try {
                            kept = keepable(pulled);
                        } finally {
                            pulled.subList(kept, pulled.size()).forEach(Delivery::release);
                        }
                        Deque<Delivery> lot = new ArrayDeque<>(pulled.subList(0, kept));
                        add(lot);
                        expired.thenRun(() -> remove(lot).forEach(Delivery::release));
                    });
        }

        private synchronized void add(Deque<Delivery> lot) {
            lots.addLast(lot);
            stocked += lot.size();
        }

        private synchronized List<Delivery> remove(Deque<Delivery> lot) {
            List<Delivery> left = List.copyOf(lot);
            lot.clear();
            lots.removeIf(Deque::isEmpty);
            stocked -= left.size();
            return left;
        }
    }

    /** How many make a lot. Weighing them also decodes them, which a network thread should not have to do. */
    private static int keepable(List<Delivery> pulled) {
        long bytes = 0;
        for (int i = 0; i < pulled.size(); i++) {
            bytes += pulled.get(i).bodyBytes();
            if (bytes > LOT_BYTES_MAX || pulled.get(i).inTurn()) {
                return i;
            }
        }
        return pulled.size();
    }
}
