package dev.furrow.deploy.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.broker.filter.MessageFilter;
import dev.furrow.node.security.UsersFile;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.SettingsFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's Java compiles, its files and filters load, and its links lead somewhere. */
class ManualTest {
    private static final Pattern LINK = Pattern.compile("(?:]\\(|src=\")(?!https?:)([^)\"#]*)(?:#([^)]*))?[)\"]");

    private static final String FURROW_IMPORTS = """
            import static org.junit.jupiter.api.Assertions.*;
            import dev.furrow.client.*;
            import dev.furrow.client.tracing.*;
            import dev.furrow.node.embedded.*;
            import java.time.*;
            import java.util.*;
            import java.util.concurrent.*;
            import org.junit.jupiter.api.*;
            import org.junit.jupiter.api.extension.*;
            """;

    private static final String ROCKETMQ_IMPORTS = """
            import org.apache.rocketmq.client.apis.*;
            import org.apache.rocketmq.client.apis.producer.*;
            """;

    /** What the examples take to be the application's own. */
    private static final String APPLICATION = FURROW_IMPORTS + """
            abstract class Application {
                Furrow furrow;
                Producer producer;
                EmbeddedFurrow embedded;
                String servers, id, json, text;
                byte[] bytes;
                List<String> cancelled;
                io.micrometer.core.instrument.MeterRegistry registry;
                io.opentelemetry.api.OpenTelemetry openTelemetry;
                abstract void charge(String order);
                abstract void check(Delivery payment);
                abstract void store(List<Delivery> batch);
                abstract void saveToDatabase(String id);
                abstract String price(Delivery order);
                abstract Checker.Decision lookUp(String key);
            }
            """;

    /** {@code text} is for output and diagrams. {@link ManualIT} sends the JSON of cli.md. */
    @Test
    void everyBlockIsOfAKindThatIsChecked() throws IOException {
        for (Page page : Page.all()) {
            assertThat(page.languages())
                    .as(page.name())
                    .hasSize((int) page.text()
                                    .lines()
                                    .filter(line -> line.contains("```"))
                                    .count()
                            / 2)
                    .filteredOn(
                            language -> !(language.equals("json") && page.name().equals("cli.md")))
                    .isSubsetOf("java", "sh", "yaml", "sql", "text");
        }
    }

    @Test
    void everyFileAndFilterLoads(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("example.yaml");
        for (Page page : Page.all()) {
            for (String yaml : page.blocks("yaml")) {
                Files.writeString(file, yaml.replace("SALT:HASH", "0".repeat(32) + ":" + "0".repeat(64)));
                if (page.name().equals("security.md")) {
                    assertThat(new UsersFile(file).read()).isNotEmpty();
                } else {
                    new SettingsFile(file).read(Setting.OF_BROKER);
                }
            }
            for (String sql : page.blocks("sql")) {
                assertThat(MessageFilter.compile(List.of(), sql).passesAll()).isFalse();
            }
        }
    }

    @Test
    void everyJavaExampleCompiles(@TempDir Path folder) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", folder.toString()));
        arguments.add(Files.writeString(folder.resolve("Application.java"), APPLICATION)
                .toString());
        int examples = 0;
        for (Page page : Page.all()) {
            for (String example : page.blocks("java")) {
                String name = page.name().replaceAll("\\W", "_") + examples++;
                String members = example.startsWith("@") ? example : "void run() throws Exception {\n" + example + "}";
                String source = (page.name().equals("rocketmq.md") ? ROCKETMQ_IMPORTS : FURROW_IMPORTS)
                        + "abstract class %s extends Application {\n%s}".formatted(name, members);
                arguments.add(Files.writeString(folder.resolve(name + ".java"), source)
                        .toString());
            }
        }
        ByteArrayOutputStream complaints = new ByteArrayOutputStream();

        int status = ToolProvider.getSystemJavaCompiler().run(null, null, complaints, arguments.toArray(String[]::new));

        assertThat(examples).isGreaterThan(10);
        assertThat(status).as(complaints.toString(StandardCharsets.UTF_8)).isZero();
    }

    @Test
    void everyLinkLeadsSomewhere() throws IOException {
        List<String> broken = new ArrayList<>();
        int links = 0;
        for (Page page : Page.all()) {
            for (Matcher link = LINK.matcher(page.text()); link.find(); links++) {
                Path target = page.file().resolveSibling(link.group(1).isEmpty() ? page.name() : link.group(1));
                if (!Files.exists(target)
                        || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
                    broken.add(page + ": " + link.group());
                }
            }
        }

        assertThat(links).isGreaterThan(50);
        assertThat(broken).isEmpty();
    }

    private static List<String> anchors(Path page) throws IOException {
        return Files.readAllLines(page).stream()
                .filter(line -> line.matches("#+ .*"))
                .map(line -> line.toLowerCase(Locale.ROOT)
                        .replaceAll("^#+ |[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }
}
