package dev.furrow.node;

import io.grpc.BindableService;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.protobuf.services.HealthStatusManager;
import org.jspecify.annotations.Nullable;

/** Whether a node serves, as {@code /health} and gRPC's health service both tell it. A fault is final. */
final class Health {
    private final HealthStatusManager grpc = new HealthStatusManager();
    private @Nullable String problem = "starting";
    private boolean failed;

    Health() {
        grpc.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, ServingStatus.NOT_SERVING);
    }

    BindableService service() {
        return grpc.getHealthService();
    }

    /** Null while the node serves. */
    synchronized @Nullable String problem() {
        return problem;
    }

    synchronized void serve() {
        if (!failed) {
            problem = null;
            grpc.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, ServingStatus.SERVING);
        }
    }

    synchronized void fail(String cause) {
        if (!failed) {
            failed = true;
            problem = cause;
            grpc.enterTerminalState();
        }
    }
}
