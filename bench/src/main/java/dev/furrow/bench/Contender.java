package dev.furrow.bench;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.furrow.bench.driver.Row;
import java.util.Locale;

/** The systems that are compared. */
enum Contender {
    FURROW("Furrow", "target"),
    KAFKA("Kafka", "peers/kafka/target"),
    ROCKETMQ("RocketMQ", "peers/rocketmq-client/target");

    final String title;
    /** The folder under bench/ where the build lists the client's jars. */
    final String clientJars;

    Contender(String title, String clientJars) {
        this.title = title;
        this.clientJars = clientJars;
    }

    boolean runs(Row row) {
        return switch (row) {
            case SHARING_64 -> this == FURROW;
            // RocketMQ's DLedger never waits for fsync.
            case REPLICATED_DURABLE -> this != ROCKETMQ;
            default -> this == FURROW || row.kind != Row.Kind.MESSAGING;
        };
    }

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
