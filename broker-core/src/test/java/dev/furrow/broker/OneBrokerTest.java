package dev.furrow.broker;

import static org.awaitility.Awaitility.await;

import com.google.common.collect.MoreCollectors;
import com.google.common.io.MoreFiles;
import dev.furrow.rpc.Address;
import dev.furrow.security.Security;
import dev.furrow.store.AppendMode;
import dev.furrow.store.FlushMode;
import dev.furrow.store.Loop;
import dev.furrow.store.log.LogConfig;
import dev.furrow.v1.Role;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** A broker on a clock that the test owns, with a topic of one queue and a group. */
@Isolated("some look at every loop of the process, and none is patient")
abstract class OneBrokerTest {
    static final LogConfig LOG = new LogConfig(FlushMode.SYNC, AppendMode.MMAP, 1 << 20);

    final TestClock clock = new TestClock();

    @TempDir
    Path folder;

    Broker broker;
    TestClient client;
    int topic;
    int group;

    @BeforeEach
    void startWithATopicAndAGroup() throws IOException {
        start();
        topic = client.createTopic("orders", 1);
        group = client.createGroup("billing");
    }

    @AfterEach
    void stop() {
        client.close();
        broker.close();
    }

    /** Lets time pass for the broker, and starts the timers of {@link #group} first if a restart stopped them. */
    void pass(Duration time) {
        client.notice(group);
        clock.advance(time);
        client.notice(group);
    }

    static Loop loop(String name) {
        return Loop.running().stream().filter(it -> it.name().equals(name)).collect(MoreCollectors.onlyElement());
    }

    /** Waits until the broker, which has opened its log anew, answers again. */
    void awaitHealth() {
        TestShard.patiently().ignoreExceptions().until(() -> {
            client.grpc.resetConnectBackoff();
            client.notice(group);
            return broker.status().getFault().isEmpty();
        });
    }

    void restart() throws IOException {
        stop();
        start();
    }

    void restartWithoutState() throws IOException {
        stop();
        MoreFiles.deleteRecursively(folder.resolve("state"));
        start();
    }

    static Broker start(String name, Path folder, int port, TestClock clock) throws IOException {
        return start(name, folder, port, clock, LOG);
    }

    /** How the broker writes its log. Asked at each start. */
    LogConfig logConfig() {
        return LOG;
    }

    private static Broker start(String name, Path folder, int port, TestClock clock, LogConfig log) throws IOException {
        BrokerConfig config = new BrokerConfig(
                name,
                1,
                folder,
                new Address("127.0.0.1", port),
                List.of(),
                0,
                TestClient.LANE_PORT,
                List.of(),
                List.of(),
                log,
                Security.OFF);
        return Broker.start(config, new SimpleMeterRegistry(), List.of(), clock, 0);
    }

    void start() throws IOException {
        broker = start("broker-1", folder, 0, clock, logConfig());
        await().pollInterval(Duration.ofMillis(2))
                .until(() -> broker.status().getRoute().getRole() == Role.ROLE_LEADER);
        client = new TestClient(broker.address());
    }
}
