package dev.furrow.deploy.faults;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Streams;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a soak watches in each broker, from outside its process. */
enum Gauge {
    HEAP("heap after GC, KiB") {
        @Override
        long read(long pid, Path folder) throws IOException {
            String jcmd =
                    Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
            // It collects first.
            Process histogram = new ProcessBuilder(jcmd, Long.toString(pid), "GC.class_histogram").start();
            return number(
                            "Total +\\d+ +(\\d+)",
                            new String(histogram.getInputStream().readAllBytes(), UTF_8))
                    >> 10;
        }
    },
    /** Anonymous pages only, since those of mapped files are the kernel's cache. */
    NATIVE("native memory, KiB") {
        @Override
        long read(long pid, Path folder) throws IOException {
            return number("RssAnon:\\s+(\\d+) kB", Files.readString(Path.of("/proc/" + pid + "/status"))) - HEAP_KIB;
        }
    },
    DESCRIPTORS("descriptors") {
        @Override
        long read(long pid, Path folder) {
            return new File("/proc/" + pid + "/fd").list().length;
        }
    },
    DISK("disk, KiB") {
        @Override
        long read(long pid, Path folder) {
            // Unlike a walk of paths, this takes no offence at a file that goes meanwhile.
            Iterable<File> files = com.google.common.io.Files.fileTraverser().breadthFirst(folder.toFile());
            return Streams.stream(files).mapToLong(File::length).sum() >> 10;
        }
    };

    private static final int HEAP_KIB = 256 << 10;

    /** Makes all of the heap resident from the start, so that the rest of the process's memory is native. */
    static final String JVM_FLAGS = "-Xms%dk -Xmx%<dk -XX:+AlwaysPreTouch".formatted(HEAP_KIB);

    final String label;

    Gauge(String label) {
        this.label = label;
    }

    abstract long read(long pid, Path folder) throws IOException;

    private static long number(String pattern, String text) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        checkState(matcher.find(), "no match for %s in %s", pattern, text);
        return Long.parseLong(matcher.group(1));
    }
}
