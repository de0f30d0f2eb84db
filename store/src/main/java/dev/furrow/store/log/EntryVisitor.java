package dev.furrow.store.log;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Takes entries in the order of the log. */
public interface EntryVisitor {
    /** Says whether to go on. The bytes are valid only during the call. */
    boolean visit(ByteBuffer entry) throws IOException;
}
