package dev.furrow.cli.shell;

import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The option {@code --json}, after a command's name or before it. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public class JsonOption {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(names = "--json", description = "Use JSON.")
    boolean json;

    public boolean json() {
        return json || command.root().findOption("--json").<Boolean>getValue();
    }
}
