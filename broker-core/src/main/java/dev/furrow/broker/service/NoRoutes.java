package dev.furrow.broker.service;

import dev.furrow.api.ApiException;
import dev.furrow.rpc.Statuses;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Routes;
import dev.furrow.v1.RoutingGrpc;
import dev.furrow.v1.WatchRequest;
import io.grpc.stub.StreamObserver;

/** Serves {@code Routing} while the log is closed, so that a client tries another server and does not give up. */
public final class NoRoutes extends RoutingGrpc.RoutingImplBase {
    private final Gate gate;

    public NoRoutes(Gate gate) {
        this.gate = gate;
    }

    @Override
    public void watch(WatchRequest request, StreamObserver<Routes> responses) {
        responses.onError(Statuses.toStatus(
                new ApiException(ErrorCode.UNAVAILABLE, gate.status().getFault())));
    }
}
