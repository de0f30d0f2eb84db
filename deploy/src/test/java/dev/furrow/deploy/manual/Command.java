package dev.furrow.deploy.manual;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One simple command of a shell script, less its quotes and redirections. Any path to {@code furrow} is dropped. */
record Command(String program, List<String> arguments) {
    private static final Pattern TOKEN = Pattern.compile("(?<ignored>#.*|\\\\\n|<<'END'(?s:.*?)\nEND|[<>] *\\S+)"
            + "|(?<word>(?:'[^']*'|\"[^\"]*\"|[^\\s'\"|&;()])+)|[\n|&;()]");
    private static final Pattern QUOTED = Pattern.compile("(?s)(['\"])(.*?)\\1");

    static List<Command> allIn(String script) {
        List<Command> commands = new ArrayList<>();
        List<String> words = new ArrayList<>();
        for (Matcher token = TOKEN.matcher(script + "\n"); token.find(); ) {
            if (token.group("word") != null) {
                words.add(QUOTED.matcher(token.group()).replaceAll("$2"));
            } else if (token.group("ignored") == null && !words.isEmpty()) {
                String program = words.remove(0).replaceFirst(".*/furrow$", "furrow");
                commands.add(new Command(program, List.copyOf(words)));
                words.clear();
            }
        }
        return commands;
    }

    /** The argument that follows {@code option}, or else {@code otherwise}. */
    String after(String option, String otherwise) {
        return arguments.contains(option) ? arguments.get(arguments.indexOf(option) + 1) : otherwise;
    }

    @Override
    public String toString() {
        return program + " " + String.join(" ", arguments);
    }
}
