package dev.furrow.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Suppliers;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;

/** The packaged archive, unpacked and warmed up once as a user would. */
public final class Distribution {
    public static final String VERSION = System.getProperty("furrow.version");

    private static final Supplier<Path> HOME = Suppliers.memoize(Distribution::unpack);

    private Distribution() {}

    public static Path home() {
        return HOME.get();
    }

    public static Path launcher() {
        return home().resolve("bin/furrow");
    }

    private static Path unpack() {
        Path archive = Path.of(System.getProperty("furrow.archive"));
        Path folder = archive.resolveSibling("unpacked");
        try {
            if (Files.exists(folder)) {
                MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
            }
            Files.createDirectory(folder);
            run("tar", "-xzf", archive.toString(), "-C", folder.toString());
            run(folder.resolve("furrow-" + VERSION + "/bin/furrow").toString(), "warm-up");
        } catch (IOException e) {
            throw new AssertionError(e);
        }
        assertThat(folder.toFile().list()).containsExactly("furrow-" + VERSION);
        return folder.resolve("furrow-" + VERSION);
    }

    private static void run(String... command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.onExit().join().exitValue()).as(output).isZero();
    }
}
