package dev.furrow.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Suppliers;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;

/** The packaged archive, unpacked once as a user would, in a folder whose name has a space. */
final class Distribution {
    static final String VERSION = System.getProperty("furrow.version");

    private static final Supplier<Path> HOME = Suppliers.memoize(Distribution::unpack);

    private Distribution() {}

    static Path launcher() {
        return HOME.get().resolve("bin/furrow");
    }

    private static Path unpack() {
        Path archive = Path.of(System.getProperty("furrow.archive"));
        Path folder = archive.resolveSibling("unpacked archive");
        try {
            if (Files.exists(folder)) {
                MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
            }
            Files.createDirectory(folder);
            Process tar = new ProcessBuilder("tar", "-xzf", archive.toString(), "-C", folder.toString()).start();
            assertThat(tar.onExit().join().exitValue()).isZero();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
        assertThat(folder.toFile().list()).containsExactly("furrow-" + VERSION);
        return folder.resolve("furrow-" + VERSION);
    }
}
