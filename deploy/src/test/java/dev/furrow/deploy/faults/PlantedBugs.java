package dev.furrow.deploy.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.deploy.Distribution;
import dev.furrow.deploy.Shell;
import dev.furrow.deploy.faults.Violations.Kind;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Set;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shows that the suite can fail. Each test changes one line in a copy of the distribution, and aims a fault at it. */
class PlantedBugs {
    private static final Path SOURCES = Path.of("../broker-core/src/main/java/dev/furrow/broker");

    @TempDir
    Path folder;

    @Test
    void confirmingBeforeAMajorityHasTheEntryLosesMessages() throws Exception {
        Path home = plant("sequence/Sequencer.java", "round.end <= committed", "true");

        assertThat(violations(home, Fault.Type.TWO_WAY_PARTITION, 3)).contains(Kind.LOST);
    }

    /** The followers store what a deaf leader sends, but it cannot confirm that, so the producer sends it again. */
    @Test
    void withoutTheDuplicateCheckRetriesAreStoredTwice() throws Exception {
        Path home = plant("sequence/Produce.java", "request.getNumber() != last + 1", "false");

        assertThat(violations(home, Fault.Type.ONE_WAY_PARTITION, 3)).contains(Kind.DUPLICATED);
    }

    /** It ends at the first broker that stops. One that has to copy the log cuts its own in another way. */
    @Test
    void aSkippedTruncationLeavesReplicasThatDiffer() throws Exception {
        Path home = plant("raft/RaftedLog.java", "log.truncateAfter(", "java.util.Objects.hashCode(");

        assertThat(violations(home, Fault.Type.TWO_WAY_PARTITION, 10))
                .contains(Kind.DIFFERENT_REPLICAS, Kind.NO_RECOVERY);
    }

    /** A fault may find nothing in flight, so it is repeated. */
    private Set<Kind> violations(Path home, Fault.Type partition, int times) throws Exception {
        try (Shell shell = new Shell(folder)) {
            shell.export("FURROW", home.resolve("bin/furrow").toString());
            try (Trial trial = new Trial(shell)) {
                trial.run(Collections.nCopies(times, Fault.partitionOfLeader(partition)), false);
                return trial.violations.kinds();
            }
        }
    }

    /** Gives a distribution in whose broker one source file has {@code wrong} in place of {@code right}. */
    private Path plant(String file, String right, String wrong) throws Exception {
        System.out.printf("%nPlanting \"%s\" for \"%s\" in %s%n", wrong, right, file);
        String source = Files.readString(SOURCES.resolve(file));
        assertThat(source).as("the line to change in %s", file).containsOnlyOnce(right);
        Path changed = Files.writeString(folder.resolve(Path.of(file).getFileName()), source.replace(right, wrong));

        Path home = folder.resolve("planted");
        Process copy = new ProcessBuilder("cp", "-R", Distribution.home().toString(), home.toString()).start();
        assertThat(copy.waitFor()).isZero();
        String jar = home.resolve("lib/furrow-broker-core-" + Distribution.VERSION + ".jar")
                .toString();
        String classes = folder.resolve("classes").toString();
        tool(
                "javac",
                "-proc:none",
                "-cp",
                home.resolve("lib/furrow-cli.jar").toString(),
                "-d",
                classes,
                changed.toString());
        tool("jar", "--update", "--file", jar, "-C", classes, ".");
        return home;
    }

    private static void tool(String name, String... arguments) {
        assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
                .as("the status of %s", name)
                .isZero();
    }
}
