package dev.furrow.client.consume;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PaceTest {
    private static final long MILLISECOND = 1_000_000;

    @Test
    void aSlowHandlerHasNothingWaiting() {
        assertThat(after(new Pace(4), 100, 1000 * MILLISECOND).ahead()).isZero();
    }

    @Test
    void aTenMillisecondHandlerHasAFewWaiting() {
        assertThat(after(new Pace(1), 200, 10 * MILLISECOND).ahead()).isBetween(5, 10);
    }

    @Test
    void oneQuickMessageEarnsLittle() {
        assertThat(after(new Pace(1), 1, 100).ahead()).isLessThanOrEqualTo(1);
    }

    @Test
    void aHandlerThatSlowsDownLosesItsCredit() {
        Pace pace = after(new Pace(1), 1_000_000, 100);
        assertThat(pace.ahead()).isGreaterThan(100_000);
        assertThat(after(pace, 10, 1000 * MILLISECOND).ahead()).isZero();
    }

    private static Pace after(Pace pace, int messages, long nanosEach) {
        for (int i = 0; i < messages; i++) {
            pace.record(1, nanosEach);
        }
        return pace;
    }
}
