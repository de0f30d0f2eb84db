package dev.furrow.deploy.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.util.JsonFormat;
import dev.furrow.cli.Main;
import dev.furrow.v1.MessagingProto;
import io.grpc.health.v1.HealthProto;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Checks every command in the manual without running it. {@link ManualIT} runs those that a test can. */
class CommandsTest {
    private static final String PAGES = "dev.furrow.deploy.manual.Page#all";

    /** Of these, only the syntax and the files that they name are checked. */
    private static final Set<String> OTHER_PROGRAMS =
            Set.of("bench/run", "cd", "export", "install", "journalctl", "ln", "npm", "systemctl", "tar", "useradd");

    private static final Pattern FILE =
            Pattern.compile("(?<![\\w/])(?:deploy|bench|docs|/opt/furrow)/(?!target)[\\w@./-]*");
    private static final Pattern TESTS = Pattern.compile("-D(?:test|suite)=(\\S+)");
    private static final CommandLine FURROW = Main.commandLine();

    private static final List<Path> testSources = new ArrayList<>();

    @BeforeAll
    static void findTestSources() throws IOException {
        try (Stream<Path> modules = Files.list(Page.ROOT)) {
            for (Path tests : modules.map(module -> module.resolve("src/test/java"))
                    .filter(Files::isDirectory)
                    .toList()) {
                try (Stream<Path> files = Files.walk(tests)) {
                    files.forEach(testSources::add);
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource(PAGES)
    void eachScriptIsBashAndNamesFilesThatExist(Page page) throws IOException {
        String scripts = String.join("", page.blocks("sh"));
        Process bash = new ProcessBuilder("bash", "-n", "-c", scripts).start();

        assertThat(new String(bash.getErrorStream().readAllBytes(), UTF_8)).isEmpty();
        for (Matcher file = FILE.matcher(scripts); file.find(); ) {
            assertThat(Page.ROOT.resolve(file.group().replace("/opt/furrow", "deploy/src/main/dist")))
                    .exists();
        }
    }

    @ParameterizedTest
    @MethodSource(PAGES)
    void eachCommandIsOneThatItsProgramTakes(Page page) throws IOException {
        boolean isRun = ManualIT.pages().anyMatch(page::equals);
        for (Command command : page.commands()) {
            assertThatCode(() -> {
                        switch (command.program()) {
                            case "furrow" -> parse(command.arguments());
                            case "docker" -> checkDocker(command);
                            case "grpcurl" -> checkGrpcurl(command);
                            case "mvn" -> checkMaven(command);
                            default ->
                                assertThat(isRun || OTHER_PROGRAMS.contains(command.program()))
                                        .as("something checks it")
                                        .isTrue();
                        }
                    })
                    .as("%s: %s", page, command)
                    .doesNotThrowAnyException();
        }
    }

    /** Those of deployment.md need Docker or root. */
    @Test
    void eachFurrowCommandIsOnAPageThatIsRun() throws IOException {
        List<Command> run =
                ManualIT.pages().flatMap(page -> page.commands().stream()).toList();

        assertThat(Page.all().stream()
                        .filter(page -> !page.name().equals("deployment.md"))
                        .flatMap(page -> page.commands().stream())
                        .filter(command -> command.program().equals("furrow")))
                .hasSizeGreaterThan(30)
                .isSubsetOf(run);
    }

    /** They may be a synopsis or leave out arguments. In cli.md they may also leave out {@code furrow}. */
    @ParameterizedTest
    @MethodSource(PAGES)
    void commandsWithinTheTextNameWhatExists(Page page) {
        for (String code : page.inlineCode()) {
            List<String> words = List.of(code.split("[\\s\\[\\]]+", -1));
            if (words.get(0).matches("(\\./)?furrow")) {
                checkNames(words.subList(1, words.size()));
            } else if (page.name().equals("cli.md") && FURROW.getSubcommands().containsKey(words.get(0))) {
                checkNames(words);
            } else if (words.get(0).equals("mvn")) {
                checkMaven(Command.allIn(code).get(0));
            }
        }
    }

    private static void parse(List<String> arguments) {
        FURROW.parseArgs(arguments.toArray(String[]::new));
    }

    private static void checkNames(List<String> words) {
        CommandSpec command = FURROW.getCommandSpec();
        for (String word : words) {
            if (word.matches("--[a-z-]+")) {
                assertThat(command.optionsMap().keySet()).as("%s", words).contains(word);
            } else if (word.matches("[a-z-]+") && !command.subcommands().isEmpty()) {
                assertThat(command.subcommands().keySet()).as("%s", words).contains(word);
                command = command.subcommands().get(word).getCommandSpec();
            }
        }
    }

    /** The image's entry point is {@code furrow}. */
    private static void checkDocker(Command docker) {
        List<String> arguments = docker.arguments();
        if (arguments.contains("run") && docker.after("--entrypoint", "furrow").equals("furrow")) {
            int service = Math.max(arguments.indexOf("cli"), arguments.indexOf("keys"));
            parse(arguments.subList(service + 1, arguments.size()));
        }
    }

    /** Its last argument is {@code list}, a service or a method. */
    private static void checkGrpcurl(Command grpcurl) throws IOException {
        String symbol = grpcurl.arguments().get(grpcurl.arguments().size() - 1);
        if (symbol.equals("list")) {
            return;
        }
        MethodDescriptor method = Stream.of(MessagingProto.getDescriptor(), HealthProto.getDescriptor())
                .flatMap(file -> file.getServices().stream())
                .flatMap(service -> service.getMethods().stream())
                .filter(each -> each.getFullName().equals(symbol.replace('/', '.'))
                        || each.getService().getFullName().equals(symbol))
                .findFirst()
                .orElseThrow();
        JsonFormat.parser().merge(grpcurl.after("-d", "{}"), DynamicMessage.newBuilder(method.getInputType()));
    }

    private static void checkMaven(Command maven) {
        assertThat(Page.ROOT.resolve(maven.after("-pl", ".")).resolve("pom.xml"))
                .exists();
        for (Matcher tests = TESTS.matcher(maven.toString()); tests.find(); ) {
            for (String test : tests.group(1).split(",", -1)) {
                String[] classAndMethod = (test + "#").split("[#*]", -1);
                assertThat(testSources.stream().filter(file -> file.endsWith(classAndMethod[0] + ".java")))
                        .as(test)
                        .anySatisfy(file -> assertThat(file).content(UTF_8).contains("void " + classAndMethod[1]));
            }
        }
    }
}
