package dev.furrow.client;

import java.util.concurrent.CompletableFuture;

/**
 * A stored message that no consumer sees until it is committed. The first decision is final: the same again succeeds,
 * and the opposite fails with ALREADY_DECIDED.
 */
public interface Transaction {
    SendReceipt receipt();

    /** Text with which any connection can decide. See {@link Furrow#commit} and {@link Furrow#rollback}. */
    String handle();

    CompletableFuture<Committed> commit();

    CompletableFuture<Void> rollback();
}
