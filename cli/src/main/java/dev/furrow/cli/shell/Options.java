package dev.furrow.cli.shell;

import dev.furrow.node.settings.SettingException;

/** Checks of options that picocli's types do not make. A refusal is bad usage. */
public final class Options {
    private Options() {}

    public static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new SettingException(otherwise);
        }
    }

    public static void requireRange(String option, long value, long min, long max) {
        String range = max == Long.MAX_VALUE ? "at least " + min : "from " + min + " to " + max;
        require(min <= value && value <= max, option + " must be " + range + ", not " + value);
    }
}
