package dev.furrow.gateway.plain;

import com.google.protobuf.CodedOutputStream;
import dev.furrow.api.ApiException;
import dev.furrow.client.Furrow;
import dev.furrow.client.OpenTransaction;
import dev.furrow.v1.ListUndecidedRequest;
import dev.furrow.v1.ListUndecidedResponse;
import dev.furrow.v1.ResolveHandleRequest;
import dev.furrow.v1.ResolveHandleResponse;
import dev.furrow.v1.UndecidedMessage;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;

/** Translates {@code Resolve} and {@code ListUndecided}. */
final class Decisions {
    private static final int LISTED = 100;

    private Decisions() {}

    static CompletableFuture<ResolveHandleResponse> resolve(Furrow furrow, ResolveHandleRequest request) {
        ResolveHandleResponse nowhere = ResolveHandleResponse.getDefaultInstance();
        return switch (request.getResolution()) {
            case RESOLUTION_COMMIT ->
                furrow.commit(request.getHandle())
                        .thenApply(at -> ResolveHandleResponse.newBuilder()
                                .setQueue(at.queue())
                                .setOffset(at.offset())
                                .build());
            case RESOLUTION_ROLLBACK -> furrow.rollback(request.getHandle()).thenApply(dropped -> nowhere);
            case RESOLUTION_RECALL -> furrow.recall(request.getHandle()).thenApply(dropped -> nowhere);
            case RESOLUTION_UNSPECIFIED, UNRECOGNIZED ->
                throw ApiException.invalid(
                        "the resolution must be RESOLUTION_COMMIT, RESOLUTION_ROLLBACK or RESOLUTION_RECALL");
        };
    }

    /** Blocks. */
    static ListUndecidedResponse list(Furrow furrow, ListUndecidedRequest request) {
        long limit = request.getLimit() == 0
                ? LISTED
                : Math.min(Wire.MESSAGES_MAX, Integer.toUnsignedLong(request.getLimit()));
        ListUndecidedResponse.Builder response = ListUndecidedResponse.newBuilder();
        long bytes = CodedOutputStream.computeBoolSize(ListUndecidedResponse.MORE_FIELD_NUMBER, true);
        Iterator<OpenTransaction> open =
                furrow.admin().transactions(request.getTopic()).iterator();
        while (open.hasNext()) {
            OpenTransaction next = open.next();
            UndecidedMessage message = UndecidedMessage.newBuilder()
                    .setHandle(next.handle())
                    .setMessage(Wire.incoming(next))
                    .build();
            bytes += CodedOutputStream.computeMessageSize(ListUndecidedResponse.TRANSACTIONS_FIELD_NUMBER, message);
            int count = response.getTransactionsCount();
            if (count == limit || (bytes > Wire.RESPONSE_BYTES && count > 0)) {
                return response.setMore(true).build();
            }
            response.addTransactions(message);
        }
        return response.build();
    }
}
