package dev.furrow.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogFolderTest {
    @TempDir
    Path folder;

    @Test
    void hasOneOwnerAtATime() throws IOException {
        try (LogFolder first = LogFolder.claim(folder)) {
            assertThatIOException()
                    .isThrownBy(() -> LogFolder.claim(first.path()))
                    .withMessageContaining("in use");
        }
        LogFolder.claim(folder).close();
    }

    @Test
    void aForeignFolderIsRefusedUntouched() throws IOException {
        Path diary = Files.writeString(folder.resolve("diary.txt"), "dear diary");

        assertThatIOException().isThrownBy(() -> LogFolder.claim(folder)).withMessageContaining("not a Furrow log");
        assertThat(TestFiles.list(folder, "")).containsExactly(diary);
    }

    @Test
    void anUnknownFormatIsRefusedUntouched() throws IOException {
        SealedFile.write(folder.resolve("format"), "furrow log 2".getBytes(UTF_8));

        assertThatIOException().isThrownBy(() -> LogFolder.claim(folder)).withMessageContaining("furrow log 2");
        assertThat(TestFiles.list(folder, "")).containsExactly(folder.resolve("format"));
    }
}
