package dev.furrow.cli.servers;

import dev.furrow.cli.shell.CommandException;
import java.nio.file.Path;

/** What {@code bin/furrow} tells the process that it starts. */
final class Launcher {
    private Launcher() {}

    static String script() {
        return property("furrow.launcher");
    }

    static String jar() {
        return property("java.class.path");
    }

    /** Where the launcher looks for the class-data archive of this JDK, these jars and this folder. */
    static Path archive() {
        return Path.of(property("furrow.classes"));
    }

    private static String property(String name) {
        String value = System.getProperty(name);
        if (value == null) {
            throw new CommandException("child processes need the launcher: run this through bin/furrow");
        }
        return value;
    }
}
