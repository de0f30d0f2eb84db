package dev.furrow.cli.messages;

import dev.furrow.api.Names;
import dev.furrow.client.From;
import dev.furrow.node.settings.SettingException;
import dev.furrow.node.settings.Units;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;

/** Parses {@code --from}. */
final class Starts {
    static final String TIME_HELP =
            "A TIME is like 2027-01-31T09:30:00Z, local without its zone, or like 10m for that long ago.";

    private Starts() {}

    static From forReader(String text) {
        return text.matches("\\d{1,18}")
                ? From.offset(Long.parseLong(text))
                : parse(text, "earliest, latest, an offset");
    }

    static From forGroup(String text) {
        return parse(text, "earliest, latest");
    }

    private static From parse(String text, String choices) {
        try {
            return switch (text) {
                case "earliest" -> From.earliest();
                case "latest" -> From.latest();
                default -> From.time(time(text, Clock.system(ZoneId.systemDefault())));
            };
        } catch (DateTimeException | SettingException e) {
            throw new SettingException("--from: %s is not %s or a time such as 2027-01-31T09:30:00Z or 10m"
                    .formatted(Names.quote(text), choices));
        }
    }

    static Instant time(String text, Clock clock) {
        if (text.matches("\\d{4}-\\d\\d-\\d\\d")) {
            return LocalDate.parse(text).atStartOfDay(clock.getZone()).toInstant();
        }
        if (text.matches("[\\d.]+[a-z]+")) {
            return clock.instant().minus(Units.duration(text));
        }
        DateTimeFormatter format = DateTimeFormatter.ISO_DATE_TIME.withZone(clock.getZone());
        return ZonedDateTime.parse(text.replace(' ', 'T'), format).toInstant();
    }
}
