package dev.furrow.cli.messages;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PreviewTest {
    @Test
    void anIdCannotSteerTheTerminal() {
        assertThat(Preview.id("order-17")).isEqualTo("order-17");
        assertThat(Preview.id("a\u009b2Jb\u202ec")).isEqualTo("\"a?2Jb?c\"");
    }
}
