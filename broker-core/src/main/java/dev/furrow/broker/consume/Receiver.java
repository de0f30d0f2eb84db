package dev.furrow.broker.consume;

import dev.furrow.api.ApiException;
import dev.furrow.v1.Slice;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One consumer's stream or pull, and its credit. It has at most one parcel on its way, which keeps its messages in
 * order and its memory bounded.
 */
public final class Receiver {
    /** A stream gets smaller parcels than a pull, so that receivers take turns often. */
    private static final int STREAM_PARCEL_BYTES = 1 << 20;

    static final int ANSWER_BYTES = 4 << 20;

    /** Whether {@link Leases} has this receiver in its list of those to serve. */
    boolean listed;

    private final Leases leases;
    private final Outlet outlet;
    private final int groupId;
    private final int leaseMillis;
    private final List<Subscription> subscriptions = new ArrayList<>();
    /** The subscriptions that may have work. */
    private final Deque<Subscription> candidates = new ArrayDeque<>();

    private long creditMessages;
    private long creditBytes;
    /** Set for a pull, which ends with its first parcel or its wait. */
    private Timers.@Nullable Timer deadline;

    private @Nullable Parcel pulled;
    private boolean sending;
    private boolean overdue;
    private boolean stopped;

    Receiver(Leases leases, Outlet outlet, int groupId, int leaseMillis) {
        this.leases = leases;
        this.outlet = outlet;
        this.groupId = groupId;
        this.leaseMillis = leaseMillis;
    }

    public int groupId() {
        return groupId;
    }

    public void grant(long messages, long bytes) {
        creditMessages += messages;
        creditBytes += bytes;
        wake();
    }

    /** Makes this a pull: one parcel of at most {@code maxMessages}, or none once the wait is over. */
    public void pull(int maxMessages, int waitMillis) {
        if (!stopped) {
            deadline = leases.timers.set(this::onDeadline, waitMillis);
            grant(maxMessages, ANSWER_BYTES);
        }
    }

    /** It is served once more, so that a pull with no wait gets its turn. */
    private void onDeadline() {
        overdue = true;
        leases.schedule(this);
    }

    /** Has the receiver served soon, if it can take anything. */
    public void wake() {
        if (!candidates.isEmpty() && canTake()) {
            leases.schedule(this);
        }
    }

    /** Leases nothing more, and finishes the outlet once what is on its way has been sent. */
    public void stop() {
        if (!stopped) {
            stopped = true;
            subscriptions.forEach(subscription -> subscription.detach(this));
            candidates.clear();
            if (deadline != null) {
                leases.timers.cancel(deadline);
            }
            if (!sending) {
                outlet.finish();
            }
        }
    }

    /** The call is gone. A pull's answer cannot have arrived, so its messages need not wait for their lease to end. */
    public void cancel() {
        stop();
        if (pulled != null) {
            leases.release(groupId, pulled);
            pulled = null;
        }
    }

    void fail(ApiException error) {
        outlet.fail(error);
        stop();
    }

    void attach(List<Subscription> joined) {
        if (!stopped) {
            subscriptions.addAll(joined);
            for (Subscription subscription : joined) {
                subscription.receivers.add(this);
                consider(subscription);
            }
        }
    }

    void consider(Subscription subscription) {
        candidates.add(subscription);
        wake();
    }

    /** Leases and sends one parcel, if there is work and credit. */
    void serve(long lease) throws IOException {
        if (canTake() && outlet.isReady()) {
            Parcel parcel = fill(lease);
            if (!parcel.isEmpty()) {
                send(parcel);
            }
        }
        if (overdue) {
            stop();
        }
    }

    private Parcel fill(long lease) throws IOException {
        long maxBytes = deadline == null ? Math.min(creditBytes, STREAM_PARCEL_BYTES) : ANSWER_BYTES;
        Parcel parcel = new Parcel(creditMessages, maxBytes);
        for (int left = candidates.size(); left > 0 && !parcel.isFull(); left--) {
            Subscription subscription = candidates.remove();
            // One that gave work is asked again next time, which puts this receiver behind the others that wait.
            if (subscription.lease(parcel, lease, leaseMillis)) {
                candidates.add(subscription);
            } else {
                subscription.await(this);
            }
        }
        return parcel;
    }

    private void send(Parcel parcel) {
        long messages = parcel.messages();
        creditMessages -= messages;
        leases.meters.delivered(messages);
        sending = true;
        if (deadline != null) {
            pulled = parcel;
            stop();
        }
        leases.courier.deliver(parcel, slices -> {
            outlet.send(slices);
            long bytes = bytes(slices);
            leases.dispatcher.execute(() -> onSent(bytes));
        });
    }

    private void onSent(long bytes) {
        sending = false;
        creditBytes -= bytes;
        if (stopped) {
            outlet.finish();
        } else {
            wake();
        }
    }

    private boolean canTake() {
        return !stopped && !sending && creditMessages > 0 && creditBytes > 0;
    }

    private static long bytes(List<Slice> slices) {
        long bytes = 0;
        for (Slice slice : slices) {
            bytes += slice.getBatch().size();
        }
        return bytes;
    }
}
