package dev.furrow.broker.copy;

import dev.furrow.api.ApiException;
import dev.furrow.broker.v1.CopyGrpc;
import dev.furrow.broker.v1.CopyRequest;
import dev.furrow.broker.v1.FetchResponse;
import dev.furrow.broker.v1.Offer;
import dev.furrow.lane.LaneChannel;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.BulkMethods;
import dev.furrow.rpc.Statuses;
import dev.furrow.rpc.Transport;
import dev.furrow.security.Credentials;
import dev.furrow.store.log.EntryRef;
import dev.furrow.v1.ErrorCode;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A broker to copy from. Every failure of it, or of the way to it, is an {@link ApiException}. */
public final class Source implements AutoCloseable {
    private static final int PATIENCE_SECONDS = 10;

    private static final MethodDescriptor<CopyRequest, FetchResponse> FETCH =
            BulkMethods.bulk(CopyGrpc.getFetchMethod());

    private final ManagedChannel channel;
    private final LaneChannel lane;

    public Source(Address address, Credentials credentials) {
        channel = Transport.channel(address, credentials);
        lane = new LaneChannel(channel, address.host(), credentials);
    }

    /** What a fetch would bring now, and how {@code entry} stands to it. */
    public Offer describe(EntryRef entry) {
        channel.resetConnectBackoff();
        try {
            return CopyGrpc.newBlockingStub(channel)
                    .withDeadlineAfter(PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .describe(request(entry));
        } catch (StatusRuntimeException e) {
            throw Statuses.fromStatus(e);
        }
    }

    Parts fetch(EntryRef after) {
        channel.resetConnectBackoff();
        return new Parts(ClientCalls.blockingV2ServerStreamingCall(
                lane,
                FETCH,
                CallOptions.DEFAULT.withMaxInboundMessageSize(Transport.COPY_PART_BYTES_MAX),
                request(after)));
    }

    private static CopyRequest request(EntryRef after) {
        return CopyRequest.newBuilder().setAfter(Refs.encode(after)).build();
    }

    /** May be called by any thread, and ends a call in progress. */
    @Override
    public void close() {
        channel.shutdownNow();
        lane.close();
    }

    /** The responses of one fetch. The broker sends ahead while one is being stored. */
    static final class Parts implements AutoCloseable {
        private final BlockingClientCall<?, FetchResponse> call;

        private Parts(BlockingClientCall<?, FetchResponse> call) {
            this.call = call;
        }

        FetchResponse next(FetchResponse.PartCase expected) {
            try {
                FetchResponse part = call.read(PATIENCE_SECONDS, TimeUnit.SECONDS);
                if (part == null || part.getPartCase() != expected) {
                    throw unavailable("it broke off the copy");
                }
                return part;
            } catch (StatusException e) {
                throw Statuses.fromStatus(e);
            } catch (TimeoutException e) {
                throw unavailable("it sent nothing for " + PATIENCE_SECONDS + " seconds");
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw unavailable("the copy was interrupted");
            }
        }

        @Override
        public void close() {
            call.cancel("the copy is over", null);
        }
    }

    /** A reason to try again, or to try another broker. */
    public static ApiException unavailable(String why) {
        return new ApiException(ErrorCode.UNAVAILABLE, why);
    }
}
