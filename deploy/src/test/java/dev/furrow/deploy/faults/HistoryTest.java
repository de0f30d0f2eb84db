package dev.furrow.deploy.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.deploy.faults.History.Place;
import dev.furrow.deploy.faults.History.Sighting;
import dev.furrow.deploy.faults.Violations.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Made-up histories of two messages, with one key if the group is ordered. */
class HistoryTest {
    private static final int LEASE = 100;

    private final Violations violations = new Violations();
    private History history = sent(0);

    @Test
    void lateAnswersRetriesAndUnknownOutcomesAreNoViolation() {
        history = sent(1);
        history.sending(); // Neither confirmed nor ever seen.
        confirm(0, 0); // Message 1 is stored too, though its sender never learnt that.
        history.delivered(at(0, 0), 0, LEASE, 1);
        history.settling(0, false, 2);
        history.delivered(at(0, 0), 3, LEASE, 4);
        consume(0, 0, 3 + LEASE);
        history.delivered(at(0, 0), 0, LEASE, 500);
        consume(1, 1, 200);
        history.readBack(List.of(at(0, 0), at(1, 1)));

        assertFound();
    }

    @Test
    void aConfirmedMessageThatIsNeverDeliveredIsLost() {
        confirm(0, 0);

        assertFound(Kind.LOST);
    }

    @Test
    void aDeliveredMessageThatIsNotReadBackIsLost() {
        consume(0, 0, 10);
        consume(1, 1, 20);
        history.readBack(List.of(at(1, 1)));

        assertFound(Kind.LOST);
    }

    @Test
    void aMessageWhoseOffsetIsUsedAgainIsLost() {
        consume(0, 0, 10);
        consume(1, 0, 20);

        assertFound(Kind.LOST);
    }

    @Test
    void aMessageAtTwoOffsetsIsDuplicated() {
        consume(0, 0, 10);
        confirm(0, 1);

        assertFound(Kind.DUPLICATED);
    }

    @Test
    void aLaterMessageAtAnEarlierOffsetIsReordered() {
        consume(1, 0, 10);
        consume(0, 1, 20);

        assertFound(Kind.REORDERED);
    }

    @Test
    void aKeyThatIsDeliveredBackwardsIsReordered() {
        history = sent(1);
        consume(1, 1, 10);
        consume(0, 0, 20);

        assertFound(Kind.REORDERED);
    }

    @Test
    void aMessageThatNobodySentIsAPhantom() {
        history.delivered(at(2, 0), 0, LEASE, 1);

        assertFound(Kind.PHANTOM);
    }

    @Test
    void aRefusedMessageThatIsStoredIsAPhantom() {
        history.refused(0);
        consume(0, 0, 10);

        assertFound(Kind.PHANTOM);
    }

    @Test
    void aDeliveryThatWasAskedForAfterAConfirmedAckIsAForgottenAck() {
        consume(0, 0, 10);
        consume(0, 0, 20);

        assertFound(Kind.FORGOTTEN_ACK);
    }

    @Test
    void twoRunningLeasesAreTwoHoldersOnlyInAnOrderedGroup() {
        history.delivered(at(0, 0), 0, LEASE, 1);
        consume(0, 0, 20);
        assertFound();

        history = sent(1);
        history.delivered(at(0, 0), 0, LEASE, 1);
        consume(0, 0, 20);
        assertFound(Kind.TWO_HOLDERS);
    }

    @Test
    void theNextMessageOfAKeyBeforeTheAckIsTwoHolders() {
        history = sent(1);
        history.delivered(at(0, 0), 0, LEASE, 1);
        consume(1, 1, 20);
        history.settling(0, true, 30);

        assertFound(Kind.TWO_HOLDERS);
    }

    private History sent(int orderedKeys) {
        History fresh = new History("topic", orderedKeys, violations);
        fresh.sending();
        fresh.sending();
        return fresh;
    }

    private void confirm(int number, long offset) {
        history.confirmed(number, new Place(0, offset));
    }

    private void consume(int number, long offset, int time) {
        history.delivered(at(number, offset), time, LEASE, time + 1);
        history.settling(number, true, time + 2);
        history.ackConfirmed(number, time + 3);
    }

    private static Sighting at(int number, long offset) {
        return new Sighting(number, new Place(0, offset));
    }

    private void assertFound(Kind... kinds) {
        history.finish();
        assertThat(violations.kinds()).as("%s", violations).containsExactlyInAnyOrder(kinds);
    }
}
