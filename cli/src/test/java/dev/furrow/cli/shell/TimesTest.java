package dev.furrow.cli.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimesTest {
    @ParameterizedTest
    @CsvSource({
        "2027-01-31T09:30:00Z,2027-01-31T09:30:00Z",
        "2027-01-31T09:30:00.250-05:00,2027-01-31T14:30:00.250Z",
        "2027-01-31 09:30,2027-01-31T08:30:00Z",
        "2027-01-31,2027-01-30T23:00:00Z",
        "90m,2027-06-01T10:30:00Z"
    })
    void aTimeIsLocalUnlessItNamesItsZone(String text, Instant expected) {
        Clock clock = Clock.fixed(Instant.parse("2027-06-01T12:00:00Z"), ZoneId.of("Europe/Paris"));

        assertThat(Times.time(text, clock)).isEqualTo(expected);
    }

    @Test
    void aDeliveryTimeIsNoDuration() {
        assertThat(Times.deliveryTime("2027-01-31T09:30:00Z")).isEqualTo("2027-01-31T09:30:00Z");
        assertThatThrownBy(() -> Times.deliveryTime("10m")).hasMessageContaining("--delay");
        assertThatThrownBy(() -> Times.deliveryTime("2027-02-30")).hasMessageContaining("is not a time");
    }

    @ParameterizedTest
    @CsvSource({"PT0S,0s", "PT1.5S,1500ms", "PT90.7S,90s", "PT5M59S,5m", "PT36H1M,36h", "P3DT5H,3d"})
    void anAgeIsRoundedDown(Duration age, String expected) {
        assertThat(Times.age(age)).isEqualTo(expected);
    }
}
