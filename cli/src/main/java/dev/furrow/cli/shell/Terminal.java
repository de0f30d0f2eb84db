package dev.furrow.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Locale;

/** The standard streams. Data goes to stdout, and all else to stderr. */
public final class Terminal {
    public static final int OUTPUT_BUFFER_BYTES = 256 << 10;

    /** The descriptors that are terminals. Java cannot tell them apart, so the launcher does. */
    private static final String TERMINALS = System.getProperty("furrow.terminals", "");

    private static final String ERASE_LINE = "\r\033[K";

    private Terminal() {}

    public static boolean stdinIsTerminal() {
        return TERMINALS.contains("0");
    }

    static boolean stdoutIsTerminal() {
        return TERMINALS.contains("1");
    }

    public static boolean stderrIsTerminal() {
        return TERMINALS.contains("2");
    }

    /** A buffered stdout. Unlike {@code System.out}, it throws when a write fails. */
    public static OutputStream openOutput() {
        return new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), OUTPUT_BUFFER_BYTES);
    }

    /** Writes one line of data. */
    public static void print(String line) {
        System.out.println(line);
        if (System.out.checkError()) {
            throw new CommandException("cannot write to stdout: check what it is connected to");
        }
    }

    /** Tells the user something, in one line whatever {@code text} holds. */
    public static void note(String text) {
        System.err.println((stderrIsTerminal() ? ERASE_LINE : "") + text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]+", " "));
    }

    public static void error(String text) {
        note("error: " + text);
    }

    /** Replaces the line at the bottom of a terminal. */
    static void status(String text) {
        System.err.print(ERASE_LINE + text);
    }

    /** Returns only if the user agrees to {@code action}. Without a terminal, it fails rather than wait. */
    public static void confirm(String action) throws IOException {
        if (!stdinIsTerminal()) {
            throw new CommandException("there is no terminal to ask on: add --force to " + action);
        }
        System.err.print("Really " + action + "? [y/N] ");
        String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
        if (answer == null || !answer.strip().matches("(?i)y|yes")) {
            throw new CommandException("cancelled: nothing was changed");
        }
    }

    /** Such as "1 message" and "2,000 messages". */
    public static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }
}
