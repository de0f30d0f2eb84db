package dev.furrow.cli;

import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import dev.furrow.cli.admin.ClusterCommand;
import dev.furrow.cli.admin.GroupCommand;
import dev.furrow.cli.admin.TopicCommand;
import dev.furrow.cli.messages.FindCommand;
import dev.furrow.cli.messages.PerfCommand;
import dev.furrow.cli.messages.ReadCommand;
import dev.furrow.cli.messages.RecallCommand;
import dev.furrow.cli.messages.ReceiveCommand;
import dev.furrow.cli.messages.SendCommand;
import dev.furrow.cli.messages.TransactionCommand;
import dev.furrow.cli.security.TlsCommand;
import dev.furrow.cli.security.UserCommand;
import dev.furrow.cli.servers.BrokerCommand;
import dev.furrow.cli.servers.DemoCommand;
import dev.furrow.cli.servers.HealthCommand;
import dev.furrow.cli.servers.NameServerCommand;
import dev.furrow.cli.servers.StartCommand;
import dev.furrow.cli.servers.WarmUpCommand;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.CompletionCommand;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.cli.storage.BackupCommand;
import dev.furrow.cli.storage.LogCommand;
import dev.furrow.cli.storage.RestoreCommand;
import dev.furrow.client.Ordering;
import dev.furrow.client.cluster.Spelling;
import dev.furrow.node.settings.SettingException;
import dev.furrow.node.settings.Units;
import java.security.Security;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. Exits with 0, with 1 after a failure, or with 2 after bad usage. */
@Command(
        name = "furrow",
        description = "A replicated message broker.",
        versionProvider = Main.Version.class,
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "",
            "To begin:",
            "  furrow start",
            "  furrow topic create orders",
            "  furrow send orders hello",
            "  furrow receive orders --group billing --count 1"
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    // A client's options may also come before its name, where Connection looks for them.
    @Option(names = "--server", hidden = true)
    String server = "";

    @Option(names = "--user", hidden = true)
    String user = "";

    @Option(names = "--secret-file", hidden = true)
    String secretFile = "";

    @Option(names = "--ca", hidden = true)
    String ca = "";

    @Option(names = "--json", hidden = true)
    boolean json;

    public static void main(String[] args) {
        if (args.length == 0) {
            commandLine(args).usage(System.err);
            System.exit(ExitCode.USAGE);
        }
        if (args[0].equals("help")) {
            // `help topic create` is `topic create --help`.
            args[0] = "--help";
            Collections.rotate(Arrays.asList(args), -1);
        }
        forgetAddressesSoon();
        System.exit(run(args));
    }

    /** A container comes back under its name at another address. The JDK and gRPC would each try the old for 30 s. */
    private static void forgetAddressesSoon() {
        Security.setProperty("networkaddress.cache.ttl", "1");
        Security.setProperty("networkaddress.cache.negative.ttl", "1");
        System.setProperty("networkaddress.cache.ttl", "1");
    }

    private static int run(String[] args) {
        return commandLine(args).execute(args);
    }

    /** The parser for {@code args}. Unless they start with a command, it knows every one. */
    public static CommandLine commandLine(String... args) {
        Map<String, Supplier<Object>> commands = commands();
        if (args.length > 0 && commands.containsKey(args[0])) {
            // Building every command would load the servers' classes, and double the start of a client.
            commands.keySet().removeIf(name -> !name.equals(args[0]));
        }
        CommandLine root = new CommandLine(new Main());
        commands.forEach((name, command) -> root.addSubcommand(name, command.get()));
        return root.registerConverter(Duration.class, text -> convert(() -> Units.duration(text)))
                .registerConverter(Ordering.class, text -> convert(() -> Units.choice(text, Ordering.class)))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setUsageHelpWidth(100)
                .setParameterExceptionHandler((error, unused) -> badUsage(error))
                .setExecutionExceptionHandler((error, command, parsed) -> failure(error));
    }

    @SuppressWarnings("Convert2MethodRef") // A constructor reference would load its class at once.
    private static Map<String, Supplier<Object>> commands() {
        Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
        commands.put("demo", () -> new DemoCommand());
        commands.put("start", () -> new StartCommand());
        commands.put("broker", () -> new BrokerCommand());
        commands.put("nameserver", () -> new NameServerCommand());
        commands.put("topic", () -> new TopicCommand());
        commands.put("group", () -> new GroupCommand());
        commands.put("send", () -> new SendCommand());
        commands.put("receive", () -> new ReceiveCommand());
        commands.put("read", () -> new ReadCommand());
        commands.put("find", () -> new FindCommand());
        commands.put("recall", () -> new RecallCommand());
        commands.put("transaction", () -> new TransactionCommand());
        commands.put("cluster", () -> new ClusterCommand());
        commands.put("tls", () -> new TlsCommand());
        commands.put("user", () -> new UserCommand());
        commands.put("health", () -> new HealthCommand());
        commands.put("backup", () -> new BackupCommand());
        commands.put("restore", () -> new RestoreCommand());
        commands.put("log", () -> new LogCommand());
        commands.put("perf", () -> new PerfCommand());
        commands.put("completion", () -> new CompletionCommand(Main::commandLine));
        commands.put("warm-up", () -> new WarmUpCommand(Main::run));
        return commands;
    }

    private static <T> T convert(Supplier<T> parser) {
        try {
            return parser.get();
        } catch (SettingException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }

    private static int badUsage(ParameterException error) {
        CommandSpec command = error.getCommandLine().getCommandSpec();
        String problem = String.valueOf(error.getMessage()).replaceFirst("^Error: ", "") + ".";
        if (error instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            problem = unexpected(unmatched.getUnmatched().get(0), command);
        }
        Terminal.error(problem + " See '" + command.qualifiedName() + " --help'");
        return ExitCode.USAGE;
    }

    private static String unexpected(String word, CommandSpec command) {
        if (!word.startsWith("-") && command.subcommands().isEmpty()) {
            return Names.quote(word) + " is one argument too many: put quotes around text that has spaces.";
        }
        String kind = word.startsWith("-") ? "option" : "command";
        Map<String, ?> known = word.startsWith("-") ? command.optionsMap() : command.subcommands();
        return "no " + kind + " " + Names.quote(word) + "."
                + Spelling.nearest(word, List.copyOf(known.keySet()))
                        .map(near -> " Did you mean \"" + near + "\"?")
                        .orElse("");
    }

    private static int failure(Exception error) {
        Terminal.error(CommandException.describe(error));
        // An ApiException that no SDK call wrapped comes from checking an argument.
        return error instanceof SettingException || error instanceof ApiException ? ExitCode.USAGE : ExitCode.SOFTWARE;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"furrow " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
