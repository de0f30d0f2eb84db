package dev.furrow.node;

import io.grpc.BindableService;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.protobuf.services.HealthStatusManager;
import org.jspecify.annotations.Nullable;

/** Whether a node serves, as {@code /health} and gRPC's health service both tell it. */
final class Health {
    private final HealthStatusManager grpc = new HealthStatusManager();
    /** Null between the start and the stop. */
    private @Nullable String phase = "starting";

    private String trouble = "";

    Health() {
        grpc.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, ServingStatus.NOT_SERVING);
    }

    BindableService service() {
        return grpc.getHealthService();
    }

    /** Null while the node serves. */
    synchronized @Nullable String problem() {
        return phase != null || trouble.isEmpty() ? phase : trouble;
    }

    synchronized void serve() {
        phase = null;
        publish();
    }

    synchronized void setTrouble(String cause) {
        if (!cause.equals(trouble)) {
            trouble = cause;
            publish();
        }
    }

    synchronized void stop() {
        phase = "stopping";
        grpc.enterTerminalState();
    }

    private void publish() {
        grpc.setStatus(
                HealthStatusManager.SERVICE_NAME_ALL_SERVICES,
                problem() == null ? ServingStatus.SERVING : ServingStatus.NOT_SERVING);
    }
}
