package dev.furrow.store.queue;

import dev.furrow.store.log.IndexItem;
import java.io.IOException;
import java.util.List;

/** Sums up the batches of one index page, so that a search can pass over it. It runs on the checkpoint's thread. */
public interface Summarizer {
    byte[] summarize(List<IndexItem> batches) throws IOException;
}
