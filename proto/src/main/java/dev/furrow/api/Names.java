package dev.furrow.api;

import java.util.regex.Pattern;

/** The spelling of the names of topics, groups, brokers and shards. */
public final class Names {
    /** Follows a group's name in that of its dead-letter topic, and ends no other topic's. */
    public static final String DEAD_LETTER_SUFFIX = ".dlq";

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_%][A-Za-z0-9_%.-]*");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");

    private Names() {}

    /** Returns {@code name}, or refuses it as the name of a {@code kind}, such as "topic". */
    public static String check(String kind, String name) {
        if (name.length() > Limits.NAME_LENGTH) {
            throw ApiException.invalid("the %s name has %d characters, over the limit of %d"
                    .formatted(kind, name.length(), Limits.NAME_LENGTH));
        }
        if (!NAME.matcher(name).matches()) {
            throw ApiException.invalid("bad " + kind + " name " + quote(name)
                    + ": use ASCII letters, digits and _ % . -, and start with neither . nor -");
        }
        return name;
    }

    /** Returns the name of a topic that may exist, which for a dead-letter topic can be longer than other names. */
    public static String checkTopic(String name) {
        boolean deadLetters = name.endsWith(DEAD_LETTER_SUFFIX) && name.length() > DEAD_LETTER_SUFFIX.length();
        check("topic", deadLetters ? name.substring(0, name.length() - DEAD_LETTER_SUFFIX.length()) : name);
        return name;
    }

    /** Quotes a caller's text for an error or a log, so that it stays one short line. */
    public static String quote(String text) {
        String shown = text.length() > Limits.NAME_LENGTH ? text.substring(0, Limits.NAME_LENGTH) + "..." : text;
        return '"' + UNPRINTABLE.matcher(shown).replaceAll("?") + '"';
    }

    public static String shard(int number) {
        return "shard-" + number;
    }
}
