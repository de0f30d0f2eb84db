package dev.furrow.broker.raft;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DurableRepliesTest {
    private static final AppendEntriesReplyProto ACK_OF_5 =
            AppendEntriesReplyProto.newBuilder().setMatchIndex(5).build();

    @TempDir
    Path folder;

    @Test
    void anAcknowledgementWaitsForItsFlush() {
        AtomicLong flushed = new AtomicLong();

        assertThat(new DurableReplies(flushed::incrementAndGet, folder).isKept(ACK_OF_5))
                .isTrue();
        assertThat(flushed).hasValue(5);
    }

    @Test
    void anAcknowledgementOfWhatIsNeverFlushedIsDropped() {
        assertThat(new DurableReplies(() -> 4, folder).isKept(ACK_OF_5)).isFalse();
    }
}
