package dev.furrow.store.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableRangeSet;
import dev.furrow.store.AppendMode;
import dev.furrow.store.Disk;
import dev.furrow.store.FlushMode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class PagesTest extends LogFixture {
    private static final long END = 1L << 30;

    @Test
    void aSegmentThatCannotBeOpenedStopsNothing() throws IOException {
        Path file = Files.write(StoredLog.segmentFile(folder, 0), new byte[SEGMENT_BYTES]);
        try (Segments segments = new Segments(Disk.LOCAL, List.of(folder), ImmutableRangeSet.of())) {
            Pages sync = new Pages(segments, CONFIG, 0);
            Pages async = new Pages(segments, new LogConfig(FlushMode.ASYNC, AppendMode.MMAP, SEGMENT_BYTES), 0);
            Files.delete(file);

            assertThat(sync.prepareFlush(0, 64 << 10)).isEqualTo(64 << 10);

            assertThat(async.isPopulationDue(END)).isTrue();
            async.populate(END);
            assertThat(async.isPopulationDue(END)).isFalse();

            async.release(END, END);
            assertThat(async.isHot(0)).isFalse();
        }
    }
}
