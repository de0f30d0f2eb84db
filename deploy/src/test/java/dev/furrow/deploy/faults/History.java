package dev.furrow.deploy.faults;

import dev.furrow.deploy.faults.Violations.Kind;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks what one producer and one group saw of a topic against docs/guarantees.md. Messages are numbered in the order
 * of sending, and times are milliseconds of one clock. Safe for any thread.
 *
 * <pre>
 * lost            confirmed, but never delivered, not read back, or in the place of another
 * duplicated      in two places
 * reordered       in its queue before an earlier one, or delivered before the earlier one of its key was acked
 * phantom         seen, but refused, never sent or changed
 * forgotten ack   delivered to a consumer that asked after its ack had been confirmed
 * two holders     in an ordered group, with two consumers at a time when both leases were certainly running
 * </pre>
 *
 * A group without ordering may have two holders across a failover, and an answer may be late, so only what is certain
 * counts.
 */
final class History {
    private static final int NEVER = Integer.MAX_VALUE;

    /** Where a message is stored. */
    record Place(int queue, long offset) {}

    /** A message as a consumer or a reader got it. */
    record Sighting(int number, Place place) {}

    /** Flat, since a long run has millions. */
    private static final class Fate {
        int queue = -1;
        long offset;
        boolean refused;
        int firstDelivered = NEVER;
        int heldUntil;
        int ackSent = NEVER;
        int ackConfirmed = NEVER;

        boolean isStored() {
            return queue >= 0;
        }

        Place place() {
            return new Place(queue, offset);
        }
    }

    private final String topic;
    private final int orderedKeys;
    private final Violations violations;
    private final List<Fate> fates = new ArrayList<>();

    /** Message n has the key {@code n % orderedKeys}. With 0 keys, the group has no ordering. */
    History(String topic, int orderedKeys, Violations violations) {
        this.topic = topic;
        this.orderedKeys = orderedKeys;
        this.violations = violations;
    }

    /** Gives the number of the next message to be sent. */
    synchronized int sending() {
        fates.add(new Fate());
        return fates.size() - 1;
    }

    synchronized void confirmed(int number, Place place) {
        locate(new Sighting(number, place));
    }

    synchronized void refused(int number) {
        fates.get(number).refused = true;
    }

    /** A consumer that asked at {@code asked}, for a lease of at least {@code lease}, has the message {@code now}. */
    synchronized void delivered(Sighting seen, int asked, int lease, int now) {
        if (!locate(seen)) {
            return;
        }
        Fate fate = fates.get(seen.number);
        if (fate.ackConfirmed < asked) {
            report(Kind.FORGOTTEN_ACK, seen.number, "came again, " + (now - fate.ackConfirmed) + " ms after its ack");
        }
        if (orderedKeys > 0 && now < Math.min(fate.heldUntil, asked + lease)) {
            report(Kind.TWO_HOLDERS, seen.number, "came " + (fate.heldUntil - now) + " ms before its lease ended");
        }
        fate.firstDelivered = Math.min(fate.firstDelivered, now);
        fate.heldUntil = Math.max(fate.heldUntil, asked + lease);
    }

    /** A consumer is about to ack the message, or to give it back. */
    synchronized void settling(int number, boolean ack, int now) {
        Fate fate = fates.get(number);
        fate.heldUntil = 0;
        if (ack) {
            fate.ackSent = Math.min(fate.ackSent, now);
        }
    }

    synchronized void ackConfirmed(int number, int now) {
        Fate fate = fates.get(number);
        fate.ackConfirmed = Math.min(fate.ackConfirmed, now);
    }

    /** Checks a reading of the whole topic, which must have kept everything. */
    synchronized void readBack(Iterable<Sighting> topic) {
        BitSet read = new BitSet();
        for (Sighting seen : topic) {
            if (locate(seen)) {
                read.set(seen.number);
            }
        }
        for (int number = read.nextClearBit(0); number < fates.size(); number = read.nextClearBit(number + 1)) {
            if (fates.get(number).isStored()) {
                report(Kind.LOST, number, "is no longer in its topic");
            }
        }
    }

    /** Makes the checks that need the whole history, once the group has nothing left to receive. */
    synchronized void finish() {
        Map<Integer, Fate> lastOfQueue = new HashMap<>();
        Map<Integer, Fate> lastOfKey = new HashMap<>();
        for (int number = 0; number < fates.size(); number++) {
            Fate fate = fates.get(number);
            if (!fate.isStored()) {
                continue;
            }
            if (fate.refused) {
                report(Kind.PHANTOM, number, "was refused, but is at " + fate.place());
            }
            if (fate.firstDelivered == NEVER) {
                report(Kind.LOST, number, "was stored at " + fate.place() + ", but never delivered");
            }
            Fate before = lastOfQueue.put(fate.queue, fate);
            if (before != null && before.offset >= fate.offset) {
                Kind kind = before.offset == fate.offset ? Kind.LOST : Kind.REORDERED;
                report(kind, number, "is at " + fate.place() + ", and the one before at " + before.place());
            }
            Fate ahead = orderedKeys == 0 ? null : lastOfKey.put(number % orderedKeys, fate);
            if (ahead != null && fate.firstDelivered < ahead.ackSent) {
                Kind kind = fate.firstDelivered < ahead.firstDelivered ? Kind.REORDERED : Kind.TWO_HOLDERS;
                report(kind, number, "was delivered while the one before it of its key was unacked");
            }
        }
    }

    /** Notes where a message is, and says whether it is one that was sent. */
    private boolean locate(Sighting seen) {
        if (seen.number < 0 || seen.number >= fates.size()) {
            violations.add(Kind.PHANTOM, topic + " has something that nobody sent at " + seen.place);
            return false;
        }
        Fate fate = fates.get(seen.number);
        if (!fate.isStored()) {
            fate.queue = seen.place.queue;
            fate.offset = seen.place.offset;
        } else if (!fate.place().equals(seen.place)) {
            report(Kind.DUPLICATED, seen.number, "is at " + fate.place() + " and at " + seen.place);
        }
        return true;
    }

    private void report(Kind kind, int number, String what) {
        violations.add(kind, "message " + number + " of " + topic + " " + what);
    }
}
