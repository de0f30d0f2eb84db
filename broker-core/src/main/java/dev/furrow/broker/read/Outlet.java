package dev.furrow.broker.read;

import dev.furrow.api.ApiException;
import dev.furrow.v1.Slice;
import java.util.List;

/** The call on which messages leave. It is called from several threads, and must ignore calls once it has ended. */
public interface Outlet {
    /** Whether the transport can take more without buffering. */
    boolean isReady();

    /** The slices' bytes are valid only during the call. */
    void send(List<Slice> slices);

    /** Nothing more will be sent. */
    void finish();

    void fail(ApiException error);
}
