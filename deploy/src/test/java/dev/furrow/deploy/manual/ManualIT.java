package dev.furrow.deploy.manual;

import static dev.furrow.deploy.Run.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.furrow.client.Furrow;
import dev.furrow.client.Reader;
import dev.furrow.client.StoredMessage;
import dev.furrow.deploy.Brokers;
import dev.furrow.deploy.Run;
import dev.furrow.deploy.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Follows pages as a reader would. A story does what its page's prose asks, and the page gives the commands. */
@Execution(ExecutionMode.CONCURRENT)
class ManualIT {
    private static final String READY = "Furrow is ready";

    private static final Map<String, Story> STORIES = Map.of(
            "README.md", ManualIT::readme,
            "cli.md", ManualIT::cli,
            "operations.md", ManualIT::operations,
            "security.md", ManualIT::security,
            "tutorial.md", ManualIT::tutorial);

    private interface Story {
        void follow(Walk walk) throws Exception;
    }

    static Stream<Page> pages() throws IOException {
        return Page.all().stream().filter(page -> STORIES.containsKey(page.name()));
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theCommandsDoWhatThePageSays(Page page, @TempDir Path folder) throws Exception {
        try (Shell shell = new Shell(folder);
                Walk walk = new Walk(page, shell)) {
            STORIES.get(page.name()).follow(walk);
            walk.assertDone();
        }
    }

    private static void readme(Walk walk) throws Exception {
        walk.next().prints(READY);
        assertThat(walk.next().succeeds().lines()).containsExactly("hello");
    }

    private static void cli(Walk walk) throws Exception {
        Shell shell = walk.shell;
        Run cluster = shell.furrow("start --port " + shell.port(0)).prints(READY);
        Files.writeString(shell.path("orders.txt"), "a\nb\n");
        walk.standIn("jq", "cat");
        walk.standIn("save-order", "true");
        walk.standIn("price-order", "echo 20");
        try (Furrow furrow = Furrow.connect(shell.address(0))) {
            Stream.of("debits", "credits", "prices", "archive", "sample").forEach(furrow.admin()::createTopic);

            assertThat(walk.next().succeeds().lines()).contains("{\"id\": 17}", "a", "b");
            walk.next().succeeds();
            assertThat(texts(furrow, "orders")).hasSize(4).contains("{\"id\": 18}");
            walk.next().succeeds();
            assertThat(texts(furrow, "debits")).containsExactly("-20");
            assertThat(texts(furrow, "credits")).containsExactly("20");
            Run pricing = walk.next();
            await("4 prices").until(() -> texts(furrow, "prices").equals(List.of("20", "20", "20", "20")));
            pricing.terminate().succeeds();
            walk.next().succeeds();
            assertThat(texts(furrow, "archive")).hasSameElementsAs(texts(furrow, "orders"));

            shell.furrow("send sample --json")
                    .write(Iterables.getOnlyElement(walk.page.blocks("json")))
                    .succeeds();
            assertThat(texts(furrow, "sample")).containsExactly("hello");
        }
        cluster.terminate().succeeds();
        assertThat(walk.next().succeeds().stdout()).contains("entry length=", "message topic=orders");
    }

    private static void operations(Walk walk) throws Exception {
        Run cluster = walk.next().prints(READY);
        try (Furrow furrow = Furrow.connect(walk.shell.address(0))) {
            furrow.admin().createTopic("orders");
        }
        walk.next().succeeds();
        cluster.terminate().succeeds();
        walk.next().prints(READY);
        try (Furrow furrow = Furrow.connect(walk.shell.address(0))) {
            assertThat(furrow.admin().topic("orders").queues()).hasSize(1);
        }

        Files.write(walk.shell.path("furrow-data/broker-1/log/flushed"), new byte[1024]);
        // The check and the report each exit 1.
        assertThat(walk.next().exits(2).stderr()).contains("Salvaged");
    }

    private static void security(Walk walk) throws Exception {
        walk.next().succeeds();
        walk.next().prints(READY);
        assertThat(walk.next().succeeds().lines()).containsExactly("hello");
        walk.next().succeeds();
        walk.next().succeeds();
        assertThat(walk.shell.path("tls/broker-3/tls.crt")).isNotEmptyFile();
    }

    private static void tutorial(Walk walk) throws Exception {
        Shell shell = walk.shell;
        walk.link("docs", Page.ROOT.resolve("docs"));
        walk.link("deploy", Page.ROOT.resolve("deploy"));
        walk.next().prints(READY);
        shell.export("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        Run shop = walk.next().write("place a\npay a\n").prints("a is shipped");
        try (Furrow furrow = Furrow.connect(shell.address(0))) {
            furrow.admin().transferLeader("broker-1");
            walk.next().succeeds();
            await("another leader").until(() -> !Brokers.leader(furrow).equals("broker-1"));
            walk.next().prints("is listening");
            Brokers.awaitAllThree(furrow);

            Files.createFile(shell.path("mail-is-down"));
            shop.write("place d\npay d\n");
            await("a dead letter").until(() -> furrow.admin().group("shop.mail").dead() > 0);
            assertThat(walk.next().succeeds().stdout()).contains("shop.mail: dead", "the mail server is down");
        }
        shop.prints("d is shipped");
    }

    private static List<String> texts(Furrow furrow, String topic) {
        try (Reader reader = furrow.reader(topic).open()) {
            return ImmutableList.copyOf(reader).stream()
                    .map(StoredMessage::text)
                    .toList();
        }
    }
}
