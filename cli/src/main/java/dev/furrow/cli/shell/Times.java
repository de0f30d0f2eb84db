package dev.furrow.cli.shell;

import dev.furrow.api.Names;
import dev.furrow.client.From;
import dev.furrow.node.settings.SettingException;
import dev.furrow.node.settings.Units;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.stream.Stream;

/** Times, and places in a queue, as users write and read them. */
public final class Times {
    public static final String HELP =
            "A TIME is like 2027-01-31T09:30:00Z, local without its zone, or like 10m for that long ago.";

    private static final DateTimeFormatter FORMAT =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    private Times() {}

    /** Parses earliest, latest, an offset or a time. */
    public static From place(String option, String text) {
        return text.matches("\\d{1,18}")
                ? From.offset(Long.parseLong(text))
                : parse(option, text, "earliest, latest, an offset");
    }

    /** Parses earliest, latest or a time. */
    public static From start(String option, String text) {
        return parse(option, text, "earliest, latest");
    }

    /** Parses a time, but no duration: elsewhere that means the past, and here a user would mean the future. */
    public static Instant deliveryTime(String text) {
        Options.require(!isDuration(text), "--at takes a time such as 2027-01-31T09:30:00Z: for a wait, use --delay");
        try {
            return time(text, Clock.system(ZoneId.systemDefault()));
        } catch (DateTimeException e) {
            throw new SettingException("--at: " + Names.quote(text) + " is not a time such as 2027-01-31T09:30:00Z");
        }
    }

    public static String format(Instant time) {
        return FORMAT.format(time);
    }

    /** Rounds down to the largest unit of which there are at least two: 90s, 5m, 36h. */
    public static String age(Duration age) {
        return Units.format(
                age.truncatedTo(Stream.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES, ChronoUnit.SECONDS)
                        .filter(unit -> age.dividedBy(unit.getDuration()) >= 2)
                        .findFirst()
                        .orElse(ChronoUnit.MILLIS)));
    }

    private static From parse(String option, String text, String choices) {
        try {
            return switch (text) {
                case "earliest" -> From.earliest();
                case "latest" -> From.latest();
                default -> From.time(time(text, Clock.system(ZoneId.systemDefault())));
            };
        } catch (DateTimeException | SettingException e) {
            throw new SettingException("%s: %s is not %s or a time such as 2027-01-31T09:30:00Z or 10m"
                    .formatted(option, Names.quote(text), choices));
        }
    }

    static Instant time(String text, Clock clock) {
        if (text.matches("\\d{4}-\\d\\d-\\d\\d")) {
            return LocalDate.parse(text).atStartOfDay(clock.getZone()).toInstant();
        }
        if (isDuration(text)) {
            return clock.instant().minus(Units.duration(text));
        }
        DateTimeFormatter format = DateTimeFormatter.ISO_DATE_TIME.withZone(clock.getZone());
        return ZonedDateTime.parse(text.replace(' ', 'T'), format).toInstant();
    }

    private static boolean isDuration(String text) {
        return text.matches("[\\d.]+[a-z]+");
    }
}
