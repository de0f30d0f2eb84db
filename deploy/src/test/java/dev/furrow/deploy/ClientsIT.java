package dev.furrow.deploy;

import static dev.furrow.deploy.Run.await;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.furrow.api.Limits;
import dev.furrow.client.Message;
import dev.furrow.client.StoredMessage;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The client commands against one broker. */
class ClientsIT extends OneBroker {
    @Test
    void bytesStayBytesThroughLinesAndJson() throws Exception {
        furrow("send $T --key k --tag t --header a=b=c")
                .write("one\r\n\n\u00ff\u0000\r \nlast".getBytes(ISO_8859_1))
                .succeeds();
        shell.script("LC_ALL=C \"$FURROW\" send $T \"$(printf '@caf\\303\\251')\"")
                .succeeds();
        byte[] expected = "one\n\u00ff\u0000\r \nlast\n@caf\u00c3\u00a9\n".getBytes(ISO_8859_1);
        sdk.admin().createTopic("copy", 1);

        Run json = furrow("receive $T --group $T --json --count 4").succeeds();
        Run copy = furrow("--json send copy")
                .write(Files.readAllBytes(json.stdoutFile()))
                .succeeds();

        JsonNode first = json.jsonLines().get(0);
        assertThat(first.fieldNames())
                .toIterable()
                .containsExactly("id", "topic", "queue", "offset", "time", "key", "tag", "headers", "attempt", "body");
        assertThat(first.at("/headers/a").asText()).isEqualTo("b=c");
        assertThat(json.jsonLines().get(1).has("body_base64")).isTrue();
        assertThat(copy.jsonLines())
                .extracting(line -> line.get("offset").asInt())
                .containsExactly(0, 1, 2, 3);
        assertThat(furrow("read copy").succeeds().stdoutFile()).hasBinaryContent(expected);
        assertThat(stored("copy").get(0).headers()).containsEntry("a", "b=c");
    }

    @Test
    void aFileIsOneMessageUpToTheLimit() throws Exception {
        byte[] largest = "x\n".repeat(Limits.BODY_BYTES / 2).getBytes(ISO_8859_1);
        Files.write(shell.path("largest"), largest);

        furrow("send $T --file largest --compression zstd").succeeds();
        furrow("send $T --file /dev/zero").fails(1, "4 MiB");

        assertThat(stored(topic))
                .singleElement()
                .satisfies(message -> assertThat(message.body()).isEqualTo(largest));
    }

    @Test
    void linesAreSentAsTheyArriveAndAFollowerSeesThem() throws Exception {
        Run follower = furrow("read $T --follow --count 2");
        Run sender = furrow("send $T").write("first\n");

        follower.prints("first\n");
        sender.write("second\nunfinished");

        follower.succeeds();
        sender.terminate().process().waitFor();
        sender.fails(1, "signal", "Confirmed 2 messages, through line 2");
        assertThat(furrow("read $T --queue 0 --from 1").succeeds().stdout()).isEqualTo("second\n");
    }

    @Test
    void sendStopsAtTheFirstRefusalAndSaysHowFarItGot() throws Exception {
        shell.script("(printf 'a\\n\\nb\\n'; cat /dev/zero 2>/dev/null) | \"$FURROW\" send $T")
                .fails(1, "line 4", "4 MiB", "Confirmed 2 messages, through line 3");
        furrow("send $T --json")
                .write("{\"body\":\"c\"}\n{\"body\":\"d\",\"key\":\"" + "k".repeat(2000) + "\"}\n{\"body\":\"e\"}\n")
                .fails(1, "line 2", "key", "Confirmed 1 message");

        assertThat(stored(topic)).extracting(StoredMessage::text).containsExactly("a", "b", "c");
    }

    @Test
    void countTakesNoMoreThanItPrintsAndIdleEnds() throws Exception {
        List<String> bodies = fill(1000, 1);

        assertThat(furrow("receive $T --group $T --count 3").succeeds().lines()).isEqualTo(bodies.subList(0, 3));

        assertThat(subscription().leased()).isZero();
        assertThat(furrow("receive $T --group $T --idle 1s").succeeds().lines()).isEqualTo(bodies.subList(3, 1000));
        assertThat(furrow("receive $T --group late --from latest --idle 200ms")
                        .succeeds()
                        .stdout())
                .isEmpty();
    }

    @Test
    void aBrokenPipeAcksNothingUnwritten() throws Exception {
        fill(100, 1);

        // The reader has closed the pipe before the writer starts.
        Run run = shell.script(
                "mkfifo closed; (cat closed; \"$FURROW\" receive $T --group $T --lease 1h; echo $? >status) | (exec <&-; : >closed)");

        assertThat(run.succeeds().stderr()).hasLineCount(1).contains("cannot write to stdout");
        assertThat(shell.path("status")).hasContent("1");
        assertThat(subscription().ready()).isEqualTo(100);
    }

    @Test
    void sigtermReleasesLeasesEvenWhileStdoutIsBlocked() throws Exception {
        List<String> bodies = fill(3000, 1000);
        shell.script("mkfifo full").succeeds();
        Run reader = shell.script("exec 3<full; read go; cat <&3");
        Run blocked = shell.script("exec \"$FURROW\" receive $T --group $T --lease 1h >full");
        await("leases").ignoreExceptions().until(() -> subscription().leased() > 1000);

        blocked.terminate().succeeds();

        assertThat(subscription().leased()).isZero();
        long acked = bodies.size() - subscription().ready();
        assertThat(reader.write("go\n").succeeds().lines().size()).isGreaterThanOrEqualTo((int) acked);
    }

    @Test
    void execGetsTheBodyOnStdinAndItsStatusDecides() throws Exception {
        furrow("group create $T --backoff 10ms").succeeds();
        sdk.producer().send(Message.to(topic).body("$(touch injected)")).join();

        Run run = furrow("receive $T --group $T --count 2 --exec", "cat; test -e tried || { touch tried; exit 3; }");

        assertThat(run.succeeds().stdout()).isEqualTo("$(touch injected)".repeat(2));
        assertThat(run.stderr()).contains("status 3", "attempt 1");
        assertThat(shell.path("injected")).doesNotExist();
        assertThat(subscription().queues().get(0).floor()).isOne();
    }

    @Test
    void sigtermStopsARunningCommandAndReleasesItsMessage() throws Exception {
        fill(5, 1);
        Run run = furrow("receive $T --group $T --lease 1h --exec", "echo busy; sleep 600; true")
                .prints("busy");

        run.terminate().succeeds();

        assertThat(subscription().ready()).isEqualTo(5);
    }

    @Test
    void topicsAndGroupsAreManagedAndDeletionNeedsConsent() throws Exception {
        fill(2, 1);
        sdk.admin().createGroup(topic);

        assertThat(furrow("topic show $T --json")
                        .succeeds()
                        .json()
                        .get("messages")
                        .asInt())
                .isEqualTo(2);
        assertThat(furrow("topic list").succeeds().stdout()).containsPattern(topic + " +1 +shard-1");
        furrow("group update $T --backoff 1.5s").succeeds();
        assertThat(furrow("group list").succeeds().stdout()).containsPattern(topic + " +1500ms");
        furrow("topic delete $T").write("y\n").fails(1, "--force");
        assertThat(stored(topic)).hasSize(2);

        Run consumer = furrow("receive $T --group $T").prints("1");
        furrow("topic delete $T --force").succeeds();
        consumer.fails(1, "deleted");
        furrow("group delete $T --force").succeeds();
        assertThat(sdk.admin().groups()).noneMatch(group -> group.name().equals(topic));
    }

    @Test
    void perfReportsAndCleansUp() throws Exception {
        JsonNode report = furrow("perf --count 5000 --size 100 --consumers 2 --json")
                .succeeds()
                .json();

        assertThat(report.at("/confirmed/messages").asInt()).isEqualTo(5000);
        assertThat(report.at("/received/messages").asInt()).isEqualTo(5000);
        assertThat(sdk.admin().topics()).noneMatch(each -> each.name().startsWith("perf-"));
    }

    @Test
    void badInputGetsOneLine() throws Exception {
        furrow("recieve $T").fails(2, "Did you mean \"receive\"?");
        furrow("topic").fails(2, "furrow topic --help");
        furrow("receive $T").fails(2, "--group");
        furrow("receive $T --group g --idle 5").fails(2, "--idle", "500ms");
        furrow("read $T --from yesterday").fails(2, "--from");
        furrow("topic list --server nowhere").fails(2, "host:port");
        furrow("topic list --server " + shell.address(50)).fails(1, shell.address(50), "furrow start");
        furrow("topic create $T").fails(1, "already");
        furrow("topic create", "two\nlines").fails(1, "bad topic name");
        furrow("send $Tx").fails(1, "Did you mean \"" + topic + "\"?");
        furrow("read $T --queue 1").fails(1, "queue");
    }

    private List<String> fill(int count, int repeats) {
        List<String> bodies =
                IntStream.range(0, count).mapToObj(n -> n + "-".repeat(repeats)).toList();
        bodies.stream()
                .map(body -> sdk.producer().send(Message.to(topic).body(body)))
                .toList()
                .forEach(sent -> sent.join());
        return bodies;
    }
}
