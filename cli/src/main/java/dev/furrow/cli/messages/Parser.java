package dev.furrow.cli.messages;

import dev.furrow.client.Message;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Makes a line's message, or null to pass over the line. */
interface Parser {
    @Nullable
    Message parse(byte[] line) throws IOException;
}
