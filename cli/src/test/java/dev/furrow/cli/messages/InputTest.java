package dev.furrow.cli.messages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.furrow.client.Message;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** JSON lines and times, as users write them. */
class InputTest {
    private static final Envelope FLAGS = new Envelope("orders", "flag-key", "flag-tag", Map.of("a", "1", "b", "1"));

    @Test
    void aLineOverridesTheFlagsAndIgnoresWhereItWasStored() throws IOException {
        Message message = parse("""
                {"topic":"other","queue":9,"key":"k","tag":null,"headers":{"b":"2"},"body":"\\ud83c\\udf3e"}""");

        assertThat(message.topic()).isEqualTo("orders");
        assertThat(message.queue()).isEmpty();
        assertThat(message.key()).isEqualTo("k");
        assertThat(message.tag()).isEqualTo("flag-tag");
        assertThat(message.headers()).isEqualTo(Map.of("a", "1", "b", "2"));
        assertThat(message.body()).isEqualTo("🌾".getBytes(UTF_8));
        assertThat(parse(" \t")).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            hello                               | not one JSON object
            {"body":"a"                         | not one JSON object
            ["a"]                               | must be a JSON object
            {"body":"a"} {"body":"b"}           | more than one JSON value
            {"body":"a","body":"b"}             | Duplicate field
            {"body":"a","body_base64":"YQ=="}   | keep one
            {"key":"k"}                         | needs a "body"
            {"boddy":"a"}                       | unknown field "boddy"
            {"body":{"a":1}}                    | "body" must be a string
            {"body":"a","headers":{"n":1}}      | "n" must be a string
            {"body_base64":"?"}                 | not Base64
            {"body":"\\ud83c"}                  | surrogate
            """)
    void aLineThatCouldBeMisreadIsRefused(String line, String message) {
        assertThatThrownBy(() -> parse(line)).hasMessageContaining(message);
    }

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

        assertThat(Starts.time(text, clock)).isEqualTo(expected);
    }

    private static Message parse(String line) throws IOException {
        return JsonLines.parse(line.getBytes(UTF_8), FLAGS);
    }
}
