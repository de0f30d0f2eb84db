package dev.furrow.deploy.rocketmq;

import com.google.common.base.Suppliers;
import com.google.common.io.Closer;
import dev.furrow.client.ClusterStatus;
import dev.furrow.client.Furrow;
import dev.furrow.deploy.Run;
import dev.furrow.deploy.Shell;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Plays every story of {@link Sending} and {@link Consuming} three times: on one broker, and through a follower and the
 * leader of three. They run side by side and each pauses once, so that one SIGKILL falls into the middle of them all.
 */
class JavaClientIT {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final List<Method> STORIES = Stream.of(Sending.class, Consuming.class)
            .flatMap(kind -> Stream.of(kind.getDeclaredMethods()))
            .filter(method -> Modifier.isPublic(method.getModifiers()))
            .sorted(Comparator.comparing(Method::getName))
            .toList();

    private final ExecutorService players = Executors.newCachedThreadPool();
    private final Closer closer = Closer.create();

    /** The cluster on which stories play, and what happens there once they have all paused. */
    private record Theatre(Furrow sdk, List<Method> stories, Phaser pause, Supplier<?> midway) {}

    @BeforeAll
    static void keepTheClientsLogsInTheBuild() {
        System.setProperty(
                "rocketmq.log.root",
                Path.of("target/rocketmq-logs").toAbsolutePath().toString());
    }

    @AfterEach
    void killEverything() throws IOException {
        players.shutdownNow();
        closer.close();
    }

    @TestFactory
    List<DynamicNode> stories(@TempDir Path oneFolder, @TempDir Path threeFolder) throws Exception {
        Shell three = new Shell(threeFolder);
        Furrow sdk = start(three, 3);
        int leader = leader(sdk);
        Theatre failing = new Theatre(
                sdk, STORIES, new Phaser(2 * STORIES.size()), Suppliers.memoize(() -> kill(three, "broker-" + leader)));
        String all = IntStream.range(0, 3)
                .mapToObj(step -> Stage.gateway(three, (leader - 1 + step) % 3 + 1))
                .collect(Collectors.joining(";"));
        // These clients know every address, and lose the gateway that they were using.
        DynamicNode killed = play(failing, "killed-leader", all, false);
        // These know one address, whose broker outlives the leader.
        DynamicNode follower = play(failing, "follower", Stage.gateway(three, leader % 3 + 1), true);

        Shell one = new Shell(oneFolder);
        Theatre calm = new Theatre(start(one, 1), STORIES, new Phaser(STORIES.size()), () -> true);
        // The others mostly wait from here on, which leaves the processors to these.
        failing.pause().awaitAdvanceInterruptibly(0, PATIENCE.toSeconds(), TimeUnit.SECONDS);
        return List.of(play(calm, "one-broker", Stage.gateway(one, 1), true), follower, killed);
    }

    /** A frozen leader closes no connection, so the gateway has to give up on the calls that it has open there. */
    @TestFactory
    DynamicNode storiesWithAFrozenLeader(@TempDir Path folder) throws Exception {
        List<Method> stories = List.of(
                Sending.class.getMethod("aStreamOfSendsIsStoredOnceAndInOrder", Stage.class),
                Sending.class.getMethod("aTransactionIsHiddenUntilItIsCommitted", Stage.class),
                Consuming.class.getMethod("aSimpleConsumerExtendsGivesBackAndAcks", Stage.class),
                Consuming.class.getMethod("pushConsumersShareOneQueue", Stage.class));
        Shell three = new Shell(folder);
        Furrow sdk = start(three, 3);
        int leader = leader(sdk);
        Theatre freezing = new Theatre(
                sdk, stories, new Phaser(stories.size()), Suppliers.memoize(() -> freeze(three, "broker-" + leader)));
        return play(freezing, "frozen-leader", Stage.gateway(three, leader % 3 + 1), true);
    }

    private Furrow start(Shell shell, int brokers) throws IOException {
        closer.register(shell::close);
        shell.startCluster("--brokers", Integer.toString(brokers));
        Furrow sdk = Furrow.connect(shell.address(0));
        closer.register(sdk::close);
        return sdk;
    }

    private static int leader(Furrow sdk) {
        return sdk.admin().clusterStatus().brokers().stream()
                .filter(broker -> broker.role() == ClusterStatus.Role.LEADER)
                .map(broker -> Integer.valueOf(broker.name().substring("broker-".length())))
                .findFirst()
                .orElseThrow();
    }

    private DynamicNode play(Theatre theatre, String way, String endpoints, boolean gatewaySurvives) {
        Runnable midway = () -> {
            theatre.pause().arriveAndAwaitAdvance();
            var unused = theatre.midway().get();
        };
        List<DynamicTest> tests = new ArrayList<>();
        for (Method story : theatre.stories()) {
            String name = way + "-" + story.getName();
            Future<?> played = players.submit(() -> {
                try (Stage stage = new Stage(theatre.sdk(), endpoints, name, gatewaySurvives, midway)) {
                    try {
                        return story.invoke(null, stage);
                    } finally {
                        theatre.pause().arriveAndDeregister();
                    }
                }
            });
            tests.add(DynamicTest.dynamicTest(story.getName(), () -> finish(name, played)));
        }
        return DynamicContainer.dynamicContainer(way, tests);
    }

    private static boolean kill(Shell shell, String broker) {
        try {
            shell.kill(broker);
            return true;
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private static Run freeze(Shell shell, String broker) {
        try {
            return shell.script("kill -STOP " + shell.pid(broker)).succeeds();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    private static void finish(String story, Future<?> played) throws Exception {
        try {
            played.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            Throwable cause =
                    e.getCause() instanceof InvocationTargetException thrown ? thrown.getCause() : e.getCause();
            throw new AssertionError(story + ": " + cause, cause);
        }
    }
}
